"""The steps of a load. The CLI runs them one after another, and the DAG gives each a task."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from care_etl.errors import CareEtlError, describe_safely
from care_etl.home import Home
from care_etl.load.commit import LoadSummary, commit_load
from care_etl.load.intake import read_sources, stage_rows
from care_etl.load.plan import STAGES, Intake, Work
from care_etl.load.planning import make_plan
from care_etl.load.sweep import sweep
from care_etl.process import prepare_process
from care_etl.sources.rows import Row
from care_etl.sources.settings import SourceSettings
from care_etl.store.manifest import Manifest
from care_etl.store.retention import remove_expired
from care_etl.store.snapshot import exclusively, explaining_a_full_disk
from care_etl.version import model_version

Progress = Callable[[int, int], None]
"""Takes the characters done and their total."""


def unwatched(done: int, total: int) -> None:
    pass


def run(home: Home, inputs: Sequence[str], sources: SourceSettings, progress: Progress = unwatched) -> LoadSummary:
    return load_rows(home, lambda work: read_sources(work, inputs, sources), progress=progress)


def load_rows(
    home: Home,
    rows: Callable[[Work], Iterable[Row]] = lambda work: (),
    *,
    kind: str = "run",
    patients: Iterable[str] = (),
    reprocess: bool = False,
    progress: Progress = unwatched,
) -> LoadSummary:
    """One whole load. It rebuilds the patients that `rows` touch, and those whose keys are in `patients`.

    With `reprocess`, the models read again those of the latter's notes whose version is old.
    """
    with started(home) as (work, base):
        intake = Intake(kind, patients=list(patients), redo=has_old_version(home) if reprocess else "false")
        return complete(work, base, intake, rows(work), progress)


@contextmanager
def started(home: Home) -> Iterator[tuple[Work, Manifest]]:
    """Holds the lock, and yields a new work folder and the state to build on."""
    with exclusively(home) as base:
        sweep(home)
        remove_expired(home)
        work = Work.start(home)
        try:
            yield work, base
        finally:
            if not work.detached.exists():
                work.discard()


def plan_load(work: Work, base: Manifest, intake: Intake, rows: Iterable[Row] = ()) -> None:
    stage_rows(work, rows, intake, base)
    make_plan(work, intake, base, _workers(work.home))


def complete(
    work: Work, base: Manifest, intake: Intake, rows: Iterable[Row] = (), progress: Progress = unwatched
) -> LoadSummary:
    plan_load(work, base, intake, rows)
    process_shards(work, progress)
    return commit_load(work, base)


def has_old_version(home: Home) -> str:
    """An SQL condition on `raw_notes`. A note that broke a stage has no version, and is tried again."""
    return f"(state = 'failed' OR version != '{model_version(home.model_files, home.settings.deidentify)}')"


def ingest(home: Home, inputs: Sequence[str]) -> Work:
    """The first step of a load whose shards other processes will take."""
    with started(home) as (work, base):
        plan_load(work, base, Intake(), read_sources(work, inputs, home.settings.sources))
        work.detached.touch(0o600)
    return work


def run_stages(work: Work, shard: int, stages: Sequence[str] = STAGES) -> None:
    # Imported here: the models take seconds to import, and a load with nothing new needs none.
    from care_etl.load.shard import process_shard

    try:
        with explaining_a_full_disk(work.home):
            process_shard(work, shard, stages)
    except Exception as error:
        raise CareEtlError(f"Shard {shard} failed and nothing was published. {describe_safely(error)}") from None


def publish(work: Work) -> LoadSummary:
    """The last step after `ingest`. If another load has committed meanwhile, this one is planned again on top."""
    with exclusively(work.home) as base:
        if (plan := work.plan).base != base.load_id:
            make_plan(work, plan.intake, base, _workers(work.home))
            process_shards(work)
        summary = commit_load(work, base)
        work.discard()
    return summary


def process_shards(work: Work, progress: Progress = unwatched, stages: Sequence[str] = STAGES) -> None:
    sizes = work.plan.shard_sizes
    workers, done, total = min(_workers(work.home), len(sizes)), 0, sum(sizes)
    progress(done, total)
    if workers <= 1:
        for shard, size in enumerate(sizes):
            run_stages(work, shard, stages)
            progress(done := done + size, total)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        running = {pool.submit(run_stages, work, shard, stages): size for shard, size in enumerate(sizes)}
        for finished in as_completed(running):
            finished.result()
            progress(done := done + running[finished], total)
    except BrokenProcessPool:
        raise CareEtlError(
            "A worker process was killed, most likely for lack of memory, and nothing was published. "
            "Lower workers under [load] in care-etl.toml."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _workers(home: Home) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return home.settings.load.workers or cores or 1


def _prepare_worker() -> None:
    def end_with_parent() -> None:
        """A pool's workers would otherwise wait for ever after their parent is killed."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    prepare_process()
    threading.Thread(target=end_with_parent, daemon=True).start()
