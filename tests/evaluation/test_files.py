import pytest

from care_etl.errors import CareEtlError
from care_etl.evaluation.files import read_labelled
from care_etl.evaluation.inline import parse_note


def read(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return list(read_labelled(folder))


def test_brat_gives_spans_attributes_codes_and_relations(tmp_path, caplog):
    lines = [
        "R1\ttreats Arg1:T2 Arg2:T3\t",
        "T1\tPATIENT 0 3\tZoë",
        "T2\tTreatment 6 14\tLevaquin",
        "T3\tDisease 19 23;24 33\tleft pneumonia",
        "T4\tSymptom 38 43\tfever",
        "T5\tLaterality 19 23\tleft",
        "A1\tAssertion T3 possible",
        "A2\tNegated T4",
        "N1\tReference T3 ICD10CM:J189\tPneumonia",
        "#1\tAnnotatorNotes T3\tunsure",
    ]
    files = {"a.txt": "Zoë:\r\nLevaquin for left pneumonia, no fever", "a.ann": "\r\n".join(lines)}
    marked = (
        "{Zoë|patient}:\r\n{Levaquin|med treats:1} for {left pneumonia|dis uncertain #1 =J18.9}, no {fever|sym absent}"
    )
    assert read(tmp_path, files) == list(read_labelled(tmp_path / "a.ann")) == [parse_note(marked, "a")]
    assert "'laterality' has no counterpart" in caplog.text


def test_i2b2_2006_has_many_records_to_a_file(tmp_path):
    xml = """<ROOT><RECORD ID="7"><TEXT>
<PHI TYPE="PATIENT">Ann Leeds</PHI> &amp; son , <PHI TYPE="DATE">3/4</PHI>/99</TEXT></RECORD>
<RECORD ID="8"><TEXT>Well .</TEXT></RECORD></ROOT>"""
    expected = [parse_note("\n{Ann Leeds|patient} & son , {3/4|date}/99", "7"), parse_note("Well .", "8")]
    assert read(tmp_path, {"all.xml": xml}) == expected


def test_i2b2_2014_keeps_only_ages_over_89(tmp_path):
    xml = """<?xml version="1.0" encoding="UTF-8" ?><deIdi2b2><TEXT><![CDATA[
A baker, 61, of Ely; mother 93 <ok>]]></TEXT><TAGS>
<PROFESSION start="3" end="8" TYPE="PROFESSION" /><AGE start="10" end="12" TYPE="AGE" />
<LOCATION start="17" end="20" TYPE="CITY" /><AGE start="29" end="31" TYPE="AGE" /></TAGS></deIdi2b2>"""
    expected = parse_note("\nA baker, 61, of {Ely|location}; mother {93|age} <ok>", "100-01")
    assert read(tmp_path, {"100-01.xml": xml}) == [expected]


@pytest.mark.parametrize("folders", [("txt", "concept", "ast", "rel"), (".",) * 4])
def test_i2b2_2010_joins_its_four_files(tmp_path, folders):
    contents = {
        "r.txt": "Course :\n\nAspirin  eased her chest pain .\nPossible gout .\n",
        "r.con": 'c="aspirin" 3:0 3:0||t="treatment"\nc="her chest pain" 3:2 3:4||t="problem"\n'
        'c="gout" 4:1 4:1||t="problem"\n',
        "r.ast": 'c="gout" 4:1 4:1||t="problem"||a="possible"\n',
        "r.rel": 'c="aspirin" 3:0 3:0||r="TrIP"||c="her chest pain" 3:2 3:4\n',
    }
    files = {f"{folder}/{name}": content for folder, (name, content) in zip(folders, contents.items(), strict=True)}
    marked = "Course :\n\n{Aspirin|med improves:1}  eased {her chest pain|sym #1} .\nPossible {gout|dis uncertain} .\n"
    assert read(tmp_path, files) == [parse_note(marked, "r")]


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"a.ann": "T1\tPATIENT 0 5\tVarga"}, "no .txt file"),
        ({"a.ann": "T1\tPATIENT 1 6\tVarga", "a.txt": "Varga is well"}, "line 1 quotes other words"),
        ({"a.ann": "\nT1 PATIENT Varga", "a.txt": "Varga"}, "line 2 is not in brat's"),
        ({"a.xml": "<ROOT><Varga></ROOT>"}, "not well-formed"),
        ({"a.xml": "<Varga/>"}, "neither"),
        ({"a.xml": '<d><TEXT>Varga</TEXT><TAGS><NAME start="0" end="9" TYPE="PATIENT"/></TAGS></d>'}, "outside"),
        ({"a.con": 'c="varga" 2:0 2:0||t="problem"', "a.txt": "Varga"}, "a word that the text lacks"),
        ({"a.con": "Varga", "a.txt": "Varga"}, "not in the i2b2 2010 format"),
        ({"a.txt": "Varga"}, "holds no"),
    ],
)
def test_a_bad_file_is_named_and_not_quoted(tmp_path, files, complaint):
    with pytest.raises(CareEtlError, match=complaint) as raised:
        read(tmp_path, files)
    assert "varga" not in str(raised.value).lower()
