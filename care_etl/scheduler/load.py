"""The tasks of `care_etl_load`. Only a load's name, shard numbers and counts pass between them."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypedDict, TypeVar

import msgspec

from care_etl.errors import CareEtlError, describe_safely
from care_etl.home import Home
from care_etl.load.plan import Work

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_SHARDS_IN_TASK, _MOST_TASKS = 32, 1024  # a task takes seconds to start, and Airflow maps no more than this


class Share(TypedDict):
    """The shards that one chain of tasks takes through the stages."""

    load: str
    shards: list[int]


def discreet(step: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Airflow logs an error with its causes, and a library's message may quote a note."""

    @wraps(step)
    def guarded(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        try:
            return step(*args, **kwargs)
        except Exception as error:
            message = describe_safely(error)
        raise CareEtlError(message)

    return guarded


@discreet
def ingest(params: dict[str, Any]) -> list[Share]:
    from care_etl.load import runner

    home = Home.at(params["home"])
    if not (inputs := params["inputs"] or home.settings.load.inputs):
        raise CareEtlError("There is nothing to load. Pass the parameter `inputs`, or set inputs under [load].")
    work = runner.ingest(home, inputs)
    shards = list(range(len(work.plan.shard_sizes)))
    count = max(math.ceil(len(shards) / _SHARDS_IN_TASK), min(home.settings.load.workers or 2, len(shards)), 1)
    count = min(count, _MOST_TASKS)
    return [Share(load=work.name, shards=shards[first::count]) for first in range(count)]


@discreet
def run_stage(stage: str, share: Share, params: dict[str, Any]) -> Share:
    from care_etl.load import runner

    for shard in share["shards"]:
        runner.run_stages(Work(Home.at(params["home"]), share["load"]), shard, [stage])
    return share


@discreet
def publish(shares: list[Share], params: dict[str, Any]) -> dict[str, int]:
    from care_etl.load import runner

    summary = runner.publish(Work(Home.at(params["home"]), shares[0]["load"]))
    for message in summary.reject_messages:
        print(message)
    return {"load_id": summary.load_id, **msgspec.structs.asdict(summary.counts)}


@discreet
def export(params: dict[str, Any]) -> None:
    from care_etl.export.run import export_target

    export_target(Home.at(params["home"]), "default")
