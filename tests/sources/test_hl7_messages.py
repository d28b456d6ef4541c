import base64
from datetime import date, datetime

import pytest

from care_etl.sources.rows import NoteRow, PatientRow

PID = "PID|1||55^^^X^PI~007^^^X^MR||Vasquale^Orrin^J||19501123|M|||1 Elm St^^Salem^OR||^PRN^PH^^^503^5550100"


def message(kind, *segments):
    return "\r".join([f"MSH|^~\\&|EHR|X|||202403251030-0400||{kind}|C9|P|2.5", PID, *segments]) + "\r"


def txa(parent="", status="AU"):
    return f"TXA|1|DS^Discharge|TX|20240324||||||||D2|{parent}||||{status}"


def obr(code="CXR", status="F"):
    return f"OBR|1|P1|F1|{code}^Chest film|||20240324{'|' * 18}{status}"


def obx(value, kind="TX", status="F"):
    return f"OBX|1|{kind}|||{value}||||||{status}"


def read(inbox, *segments):
    return inbox.one(message(*segments), "feed.hl7")


def test_a_document(inbox):
    assert read(inbox, "MDM^T02", txa(), obx("Has gout.~Rest."), obx(""), obx("Ice.")) == NoteRow(
        note_id="D2",
        patient_id="007",
        text="Has gout.\nRest.\n\nIce.",
        note_date=date(2024, 3, 24),
        note_type="Discharge",
        updated_at=datetime(2024, 3, 25, 14, 30),
        patient_name="Orrin J Vasquale",
        birth_date=date(1950, 11, 23),
        sex="M",
        mrn="007; 55",
        phone="503 5550100",
        address="1 Elm St, Salem, OR",
    )


@pytest.mark.parametrize(
    ("event", "document", "expected"),
    [
        ("T02", txa(status="DI"), ("D2", "draft", None)),
        ("T06", txa("D1"), ("D2", "final", None)),
        ("T06", txa("D2"), ("D2+C9", "final", None)),
        ("T10", txa("D1"), ("D2", "final", "D1")),
        ("T11", txa(), ("D2", "deleted", None)),
    ],
)
def test_events(inbox, event, document, expected):
    note = read(inbox, f"MDM^{event}", document, obx("Has gout."))
    assert (note.note_id, note.status, note.replaces) == expected


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (r"A \T\ P\.br\\H\Gout\N\ \F\ caf\XC3A9\ \E\ ", "A & P\nGout | café \\ "),
        (r"H&P: 10^9/L, s\p CABG \Zx\ no MI", r"H&P: 10^9/L, s\p CABG \Zx\ no MI"),
        ("No sign\nof gout.", "No sign\nof gout."),
        (r"{\E\rtf1 Has \E\b gout.}", "Has gout."),
    ],
)
def test_text_survives_escapes_and_is_never_logged(inbox, caplog, value, text):
    assert read(inbox, "MDM^T02", txa(), obx(value)).text == text
    assert not caplog.records


def test_an_attachment_in_pieces(inbox):
    data = base64.b64encode(b"<p>Has gout.</p>").decode()
    pieces = [obx(f"^TEXT^HTML^Base64^{piece}", "ED") for piece in (data[:10], data[10:])]
    assert read(inbox, "MDM^T02", txa(), *pieces).text == "Has gout."


def test_each_order_of_a_result_is_a_note(inbox):
    orders = [obr(), obx("Clear."), obx("Mass.", status="W"), obx("4", "NM"), obr("CT", "P"), obx("Nodule.")]
    rows = inbox.read(message("ORU^R01", *orders, obr("MR"), obx("Mass.", status="D")), "feed.hl7")
    assert [(row.note_id, row.status, row.text) for row in rows] == [
        ("F1+CXR", "final", "Clear."),
        ("F1+CT", "draft", "Nodule."),
        ("F1+MR", "deleted", ""),
    ]


def test_a_merge(inbox):
    assert read(inbox, "ADT^A40", "MRG|003^^^X^MR") == PatientRow(patient_id="003", merged_into="007")


def test_a_framed_batch_with_bad_messages(inbox):
    good = message("MDM^T02", txa(), obx("Has gout."))
    framed = "".join(f"\v{each}\x1c\r" for each in (good, message("SIU^S12"), "MSH\r", good))
    rows = inbox.read(f"FHS|^~\\&\rBHS|^~\\&\r{framed}BTS|4\rFTS|1\r", "feed.dat")
    assert [getattr(row, "reason", None) or row.text for row in rows] == ["Has gout.", *["bad_hl7"] * 2, "Has gout."]


def test_the_public_samples(inbox, shared):
    rows = inbox.rows(shared / "data" / "samples" / "hl7v2")
    # The fifth is a laboratory result with no text.
    assert [getattr(row, "reason", None) or row.status for row in rows] == [
        *("final", "draft", "final", "final", "missing_text", "final")
    ]
    assert rows[1].text.count("\n") == 28


def test_files_joined_with_no_line_end_keep_each_text_with_its_patient(inbox):
    first = message("MDM^T02", txa(), obx("Has gout.")).rstrip()
    second = message("MDM^T02", txa(), obx("Has asthma.")).replace("007", "008").replace("D2", "D3")
    notes = inbox.read(first + second, "feed.hl7")
    assert [(note.patient_id, note.text) for note in notes] == [("007", "Has gout."), ("008", "Has asthma.")]


def test_a_logs_colour_codes_hide_no_segment(inbox):
    assert (
        read(inbox, "MDM^T02", txa(), f"\x1b[1;32m{obx('Has gout.')}\x1b[0m", obx("Rest.")).text == "Has gout.\nRest."
    )
