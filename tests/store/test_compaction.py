import random

from care_etl.store import compaction
from care_etl.store.catalog import current_manifest
from care_etl.store.manifest import retained_loads
from tests.homes import ASTHMA, GOUT, KEY, load, note, tables, unlisted_files


def test_many_small_loads_leave_few_files_and_the_rows_of_one_large_load(make_site, monkeypatch):
    monkeypatch.setenv("CARE_ETL_KEY", KEY)
    nightly, at_once = make_site(), make_site()
    nightly.configure("[load]\nretention_days = 0")
    rows = [note(f"n{night}", (ASTHMA, GOUT)[night % 2], f"p{night % 11}") for night in range(14)]
    for row in rows:
        load(nightly, row)
    load(at_once, *rows)
    assert max(map(len, current_manifest(nightly.home).files.values())) <= 7
    assert unlisted_files(nightly) == []
    assert nightly.column("SELECT count(*) FROM loads") == [14]
    assert tables(nightly, problem_keys=False) == tables(at_once, problem_keys=False)


def test_compact_leaves_one_file_and_no_stale_row_and_keeps_the_old_ones_for_the_grace_period(site):
    load(site, *(note(f"n{number}", ASTHMA, f"p{number}") for number in range(9)))
    load(site, note("n0", GOUT, "p0"))
    before = tables(site)
    assert current_manifest(site.home).files["stale"]
    site.cli("compact")
    files = current_manifest(site.home).files
    assert (len(files["notes"]), files["stale"], tables(site)) == (1, [], before)
    assert retained_loads(site.home) == [1, 2, 3] and unlisted_files(site)


def test_a_row_is_rewritten_a_few_times_in_years_of_nightly_loads():
    chance, sizes, written, loaded = random.Random(1), {}, 0, 0
    for night in range(2000):
        sizes[str(night)] = chance.randint(10_000, 1_000_000)
        loaded += sizes[str(night)]
        for group in list(compaction._groups(sizes, set(), thorough=False)):
            sizes[f"{group[0]}+"] = merged = sum(sizes.pop(name) for name in group)
            written += merged
            assert merged <= compaction.FULL_SIZE
        assert len(sizes) <= 7 + 2 * loaded / compaction.FULL_SIZE
    assert written < 6 * loaded
