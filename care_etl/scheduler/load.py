"""The tasks of `care_etl_load`. Only a load's name, shard numbers and counts pass between them."""

from typing import Any

import msgspec

from care_etl.load.plan import Work
from care_etl.scheduler.shares import Share, deal
from care_etl.scheduler.tasks import announce, home_of_run, not_set_up, on_one_core


def ingest(params: dict[str, Any]) -> list[Share]:
    home = home_of_run()
    if not (inputs := params["inputs"] or home.settings.load.inputs):
        not_set_up(
            f"There is nothing to load. Set inputs under [load] in {home.root / 'care-etl.toml'}, "
            "or pass the parameter `inputs`."
        )
    from care_etl.load import runner

    work = runner.ingest(home, inputs)
    return deal(work.name, len(work.plan.shard_sizes), home.settings.load.workers)


def run_stage(stage: str, share: Share) -> Share:
    from care_etl.load import runner

    work = Work(home_of_run(), share["load"])
    for shard in share["shards"]:
        runner.run_stages(work, shard, [stage])
    return share


def publish(shares: list[Share]) -> dict[str, int]:
    from care_etl.load import runner
    from care_etl.operations.exclusions import idle_exclusions

    home = on_one_core(home_of_run())
    summary = runner.publish(Work(home, shares[0]["load"]))
    for message in (*summary.reject_messages, *idle_exclusions(home)):
        print(message)
    announce(home, summary.load_id)
    return {"load_id": summary.load_id, **msgspec.structs.asdict(summary.counts)}


def report(published: dict[str, int]) -> None:
    from care_etl.analytics.report import write_report

    print(f"The report is {write_report(home_of_run(), published['load_id'])}.")
