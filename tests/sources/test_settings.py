import msgspec
import pytest

from care_etl.errors import CareEtlError
from care_etl.sources.settings import SourceSettings, with_flags

SETTINGS = """
date_order = "mdy"
columns = { text = "BODY" }
[named.clinic]
path = "inbox"
date_order = "dmy"
columns = { note_id = "DOC" }
"""


def parsed(toml):
    return msgspec.toml.decode(toml, type=SourceSettings)


def test_a_named_source_inherits_what_it_does_not_set():
    clinic = parsed(SETTINGS).of_named("clinic")
    assert (clinic.source, clinic.date_order, clinic.columns) == ("clinic", "dmy", {"text": "BODY", "note_id": "DOC"})


def test_flags_outrank_settings_but_do_not_rename_a_named_source():
    settings = with_flags(parsed(SETTINGS), column=("note_id=ID",), source="lab", date_order="mdy", encoding=None)
    clinic = settings.of_named("clinic")
    assert (settings.source, clinic.source, clinic.date_order) == ("lab", "clinic", "mdy")
    assert clinic.columns == settings.columns == {"text": "BODY", "note_id": "ID"}


@pytest.mark.parametrize(
    ("flags", "advice"),
    [({"column": ["text"]}, "OURS=YOURS"), ({"column": ["BODY=text"]}, "note_id"), ({"encoding": "ansii"}, "utf-16")],
)
def test_bad_flags(flags, advice):
    with pytest.raises(CareEtlError, match=advice):
        with_flags(SourceSettings(), **flags)


@pytest.mark.parametrize("keys", ["", 'url = "sqlite://"', 'path = "a"\nurl = "b"', 'path = "a"\nid_check = true'])
def test_a_named_source_that_makes_no_sense(keys):
    with pytest.raises(CareEtlError, match="named source"):
        parsed(f"[named.ehr]\n{keys}")
