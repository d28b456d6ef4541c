"""Loads that crash, collide and span processes."""

import itertools
import multiprocessing
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

from care_etl.deidentify.finder import IdentifierFinder
from care_etl.errors import CareEtlError
from care_etl.load import planning, runner
from care_etl.load.plan import STAGES, Work
from care_etl.sources.rows import PatientRow
from tests.homes import ASTHMA, CODES, GOUT, HYPERTENSION, TEXTS, deletion, load, note, tables, unlisted_files

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

NIGHT = (
    note("n0", GOUT, "p0"),
    deletion("n1"),
    note("new", ASTHMA, "p9"),
    PatientRow(patient_id="p2", merged_into="p3"),
)
FILE_EVENTS = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.link"}


def forked(target, *arguments):
    """The child has the models already."""
    process = multiprocessing.get_context("fork").Process(target=target, args=arguments)
    process.start()
    return process


def at_each_file_event(action):
    events = itertools.count()
    sys.addaudithook(lambda event, _: event in FILE_EVENTS and action(next(events)))


@pytest.fixture(scope="module")
def prepared(make_site):
    """A home whose next load also compacts and removes files, with its tables before and after that load."""
    site = make_site()
    site.configure("[load]\nretention_days = 0")
    for number in range(6):
        load(site, note(f"n{number}", HYPERTENSION, f"p{number}"))
    shutil.copytree(site.root, site.folder / "saved")

    def restore():
        shutil.rmtree(site.root)
        shutil.copytree(site.folder / "saved", site.root)

    before, events, started = tables(site), multiprocessing.Value("i"), time.monotonic()
    forked(lambda: (at_each_file_event(lambda number: setattr(events, "value", number)), load(site, *NIGHT))).join()
    seconds, after = time.monotonic() - started, tables(site)
    assert before != after
    return site, restore, before, after, events.value, seconds


def test_after_sigkill_at_any_moment_readers_see_a_whole_load_and_a_rerun_equals_a_clean_run(prepared):
    site, restore, before, after, events, seconds = prepared
    chance, seen = random.Random(5), []

    def die_at(moment):
        at_each_file_event(lambda number: number == moment and os.kill(os.getpid(), signal.SIGKILL))
        load(site, *NIGHT)

    # Most moments are counted in changes to files, since by the clock few would fall inside the commit.
    for moment in [*chance.sample(range(events), 35), *(chance.uniform(0, 0.8 * seconds) for _ in range(15))]:
        restore()
        process = forked(die_at, moment)
        process.join(moment if isinstance(moment, float) else None)
        process.kill()
        process.join()
        assert isinstance(moment, float) or process.exitcode == -signal.SIGKILL
        seen.append([before, after].index(tables(site)))
        load(site, *NIGHT)
        assert tables(site) == after
        assert unlisted_files(site) == []
    assert set(seen) == {0, 1}


@pytest.mark.parametrize("limit", [0, 4_000, 100_000])
def test_a_write_that_finds_no_room_publishes_nothing(prepared, limit):
    site, restore, before, after, *_ = prepared
    restore()

    def load_with_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        with pytest.raises(CareEtlError, match="has no room"):
            load(site, *NIGHT)

    (process := forked(load_with_small_files)).join()
    assert process.exitcode == 0
    assert tables(site) == before
    load(site, *NIGHT)
    assert (tables(site), unlisted_files(site)) == (after, [])


def test_a_disk_that_is_really_full(site):
    private = ["unshare", "--map-root-user", "--mount"]
    mount = f"mount -t tmpfs -o size=20m tmpfs {site.root}"
    site.root.mkdir()
    if not shutil.which("unshare") or subprocess.run([*private, *mount.split()], capture_output=True).returncode:
        pytest.skip("needs a private mount namespace")
    script = f"""
import shutil
from pathlib import Path
from care_etl.errors import CareEtlError
from tests.conftest import Site
from tests.homes import *
site = Site(Path({str(site.folder)!r}))
load(site, note("a", ASTHMA))
before, filler = tables(site), site.root / "filler"
for spare in range(0, 2_000_000, 80_000):
    filler.write_bytes(b"")
    filler.write_bytes(bytes(shutil.disk_usage(site.root).free - spare))
    try:
        load(site, note("a", GOUT))
        break
    except CareEtlError as error:
        assert "No space left" in str(error) and tables(site) == before
print(spare > 0, site.column(TEXTS))
"""
    command = [*private, "sh", "-c", f'{mount} && exec "$0" -c "$1"', sys.executable, script]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == f"True {[GOUT]}\n", result.stderr


def test_two_loads_started_at_once_both_arrive(site, prepared):
    processes = [forked(load, site, note(text, text)) for text in (ASTHMA, GOUT)]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0]
    assert site.column(CODES) == ["J45", "M10"]
    assert site.column("SELECT load_id FROM loads ORDER BY 1") == [1, 2]


def test_a_first_run_needs_no_network(site, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("connected"))
    site.load({"text": ASTHMA})
    assert site.column(CODES) == ["J45"]


@pytest.fixture
def scheduled(site, monkeypatch):
    """A load of two shards, as the DAG's first task leaves it."""
    monkeypatch.setattr(planning, "_SMALLEST_SHARD", 1)
    site.configure("[load]\nworkers = 2")
    work = runner.ingest(site.home, [str(site.write({"text": ASTHMA}, {"text": GOUT, "patient_id": "p2"}))])
    assert len(work.plan.shard_sizes) == 2
    site.configure("[load]\nworkers = 1")
    return Work(site.home, work.name)


def test_tasks_that_write_at_the_same_moment_both_arrive(site, scheduled, prepared):
    for stage in STAGES:
        for process in [forked(runner.run_stages, scheduled, shard, [stage]) for shard in (0, 1)]:
            process.join()
    assert runner.publish(scheduled).counts.loaded == 2
    assert site.column(CODES) == ["J45", "M10"]
    assert unlisted_files(site) == []


def test_a_scheduled_load_outlives_a_load_in_between_and_reads_no_note_twice(site, scheduled, monkeypatch):
    runner.process_shards(scheduled)
    load(site, note("other", HYPERTENSION))
    monkeypatch.setattr(IdentifierFinder, "in_note", lambda *_: pytest.fail("read again"))
    runner.publish(scheduled)
    assert site.column(TEXTS) == [ASTHMA, GOUT, HYPERTENSION]


def test_an_abandoned_scheduled_load_is_swept(site, scheduled):
    for path in (scheduled.folder, *scheduled.folder.iterdir()):
        os.utime(path, (0, time.time() - 49 * 3600))
    load(site)
    assert not scheduled.folder.exists()
    with pytest.raises(CareEtlError, match="Start a new run"):
        runner.publish(scheduled)


def test_worker_processes_give_what_one_process_gives(site, scheduled):
    site.configure("[load]\nworkers = 2")
    runner.process_shards(Work(site.home, scheduled.name))
    runner.publish(scheduled)
    assert site.column(CODES) == ["J45", "M10"]
