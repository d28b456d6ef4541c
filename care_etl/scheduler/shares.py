"""Deals a load's shards to Airflow tasks. A task takes seconds to start and to load its models, so it gets many."""

import math
from typing import TypedDict

_SHARDS_IN_SHARE = 128  # a few minutes in the slowest stage, which is all that a retry loses
_MOST_SHARES = 1024  # Airflow's max_map_length
_DEFAULT_SLOTS = 2


class Share(TypedDict):
    """The shards that one chain of tasks takes through the stages."""

    load: str
    shards: list[int]


def deal(load: str, shards: int, slots: int | None) -> list[Share]:
    """As many for each slot, so that they finish together. A load with no shards has one, which carries its name."""
    slots = slots or _DEFAULT_SLOTS
    count = min(slots * math.ceil(shards / _SHARDS_IN_SHARE / slots), shards, _MOST_SHARES) or 1
    return [Share(load=load, shards=list(range(first, shards, count))) for first in range(count)]
