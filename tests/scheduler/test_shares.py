import pytest

from care_etl.scheduler.shares import deal


@pytest.mark.parametrize(
    ("shards", "slots", "shares"),
    [
        (0, None, 1),
        (1, None, 1),
        (6, None, 2),
        (66, None, 2),
        (300, None, 4),
        (66, 16, 16),
        (3, 16, 3),
        (200_000, 64, 1024),
    ],
)
def test_every_shard_is_dealt_once_and_the_slots_are_kept_even(shards, slots, shares):
    dealt = [share["shards"] for share in deal("load", shards, slots)]
    assert len(dealt) == shares
    assert sorted(shard for share in dealt for shard in share) == list(range(shards))
    assert max(map(len, dealt)) - min(map(len, dealt)) <= 1
