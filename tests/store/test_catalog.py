"""Sessions, moves, losses and permissions."""

import shutil
import stat
import subprocess
import sys

import pytest

from care_etl.store.manifest import manifest_path
from tests.homes import ASTHMA, CODES, GOUT, TEXTS, analyst, load, note, unlisted_files


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_session_neither_blocks_a_load_nor_breaks_however_old_it_is(site, read_only):
    site.configure("[load]\nretention_days = 0")
    load(site, note("a", ASTHMA))
    with analyst(site, read_only=read_only) as ask:
        if not read_only:
            ask("CREATE TABLE cohort AS SELECT patient_key FROM notes")
        assert site.column(TEXTS) == [ASTHMA]
        load(site, note("a", GOUT))
        site.cli("compact")
        assert ask(TEXTS) == str([(ASTHMA,)])
        assert site.column(TEXTS) == [GOUT]
        assert unlisted_files(site)
    assert site.column(TEXTS) == [GOUT]
    load(site)
    assert unlisted_files(site) == []


@pytest.fixture(scope="module")
def original(make_site):
    site = make_site()
    site.load({"note_id": "a", "text": ASTHMA})
    load(site, note("b", GOUT, "p2"))
    return site


@pytest.fixture
def copy(original, site):
    site.root = site.folder / "it's [a] copy*"
    shutil.copytree(original.root, site.root)
    return site


@pytest.mark.parametrize("command", ["query SHOW\ttables", "status", "compact", "rollback 1", "purge p2", "export"])
def test_a_copy_works_with_any_command_and_never_reads_the_original(copy, original, command):
    copy.cli(*command.split(" "))
    assert str(original.root).encode() not in copy.home.catalog.read_bytes()
    hidden = original.root.rename(original.folder / "hidden")
    try:
        assert copy.column(CODES)[0] == "J45"
    finally:
        hidden.rename(original.root)
    assert original.column(CODES) == ["J45", "M10"]


def test_a_lost_catalog_is_rebuilt_and_a_damaged_one_says_how(copy):
    copy.column(CODES)
    copy.home.catalog.write_bytes(b"damaged")
    assert "Delete it" in copy.cli("query", CODES, succeeds=False).output
    copy.home.catalog.unlink()
    assert copy.column(CODES) == ["J45", "M10"]


def test_a_warehouse_without_its_vault_is_left_alone(copy, monkeypatch):
    monkeypatch.setenv("CARE_ETL_KEY", (copy.home.vault / "key").read_text())
    shutil.rmtree(copy.home.vault)
    assert "vault is missing" in copy.cli("run", copy.write({"text": GOUT}), succeeds=False).output
    assert any(copy.home.warehouse.glob("data/notes/*"))


def test_another_key_is_refused(copy, monkeypatch):
    monkeypatch.setenv("CARE_ETL_KEY", "not the key of this home")
    assert "another key" in copy.cli("run", copy.write({"text": GOUT}), succeeds=False).output


def test_a_newer_format_is_refused(copy):
    manifest_path(copy.home, 2).write_text('{"format": 2, "files": "in some other shape"}')
    assert "Upgrade care-etl" in copy.cli("status", succeeds=False).output


@pytest.mark.parametrize("command", ["status", "compact", "rollback 1", "purge p1", "reprocess", "rejects", "replay"])
def test_a_mistyped_home_is_not_created(site, command):
    assert "--home" in site.cli(*command.split(), succeeds=False).output
    assert not site.root.exists()


def test_nothing_is_world_readable_whatever_the_umask(site):
    notes = site.write({"text": ASTHMA}, {"text": GOUT, "note_date": "soon"})
    subprocess.run([sys.executable, "-m", "care_etl", "run", notes, "--home", site.root], umask=0, check=True)
    assert [path for path in (site.root, *site.root.rglob("*")) if path.stat().st_mode & stat.S_IRWXO] == []
    assert stat.S_IMODE(site.home.vault.stat().st_mode) == 0o700
