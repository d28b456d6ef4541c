import gzip
import json

from click.testing import CliRunner

from care_etl.cli import cli

TEXT = "Dr. Imogen Varga saw him on 03/14/2024 and started lisinopril for hypertension. He denies fever."


def annotate(tmp_path, *records, options=()):
    source, out = tmp_path / "in.jsonl.gz", tmp_path / "out.jsonl"
    source.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    return CliRunner().invoke(cli, ["annotate", str(source), "--out", str(out), *options]), out


def span(words, label):
    return {"start": TEXT.index(words), "end": TEXT.index(words) + len(words), "label": label}


def test_offsets_point_into_the_input_and_the_output_is_private(tmp_path):
    _, out = annotate(tmp_path, {"id": "a", "text": TEXT}, {"id": "b", "text": ""})
    note, empty = map(json.loads, out.read_text().splitlines())
    assert note["phi"] == [span("Imogen Varga", "doctor"), span("03/14/2024", "date")]
    concepts = {TEXT[concept["start"] : concept["end"]]: concept for concept in note["concepts"]}
    assert concepts["Dr. Imogen Varga"]["label"] == "practitioner"
    assert (concepts["hypertension"]["code"], concepts["fever"]["assertion"]) == ("I10", "absent")
    assert empty == {"id": "b", "text": "", "phi": [], "concepts": [], "relations": []}
    assert out.stat().st_mode & 0o777 == 0o600


def test_given_concepts_keep_their_spans_and_order_but_nothing_else(tmp_path):
    given = [span("hypertension", "disease") | {"assertion": "absent", "code": "A00"}, span("lisinopril", "treatment")]
    _, out = annotate(tmp_path, {"id": 1, "text": TEXT, "concepts": given}, options=["--given", "concepts"])
    note = json.loads(out.read_text())
    assert [(c["start"], c["end"], c["label"]) for c in note["concepts"]] == [tuple(g.values())[:3] for g in given]
    assert (note["concepts"][0]["assertion"], note["concepts"][0]["code"]) == ("present", "I10")
    assert [(link["head"], link["tail"], link["label"]) for link in note["relations"]] == [(1, 0, "treats")]


def test_a_bad_line_is_named_and_not_quoted(tmp_path):
    result, out = annotate(tmp_path, {"id": "a", "text": TEXT}, {"id": "b", "body": TEXT})
    assert result.exit_code == 1
    assert "line 2" in result.output
    assert "Varga" not in result.output
    assert not out.exists()


def test_evaluate_scores_its_own_output_as_perfect(tmp_path):
    _, out = annotate(tmp_path, {"id": "a", "text": TEXT})
    rows = json.loads(CliRunner().invoke(cli, ["evaluate", str(out), "--format", "json"]).stdout)
    figures = {row["figure"]: row["f1"] for row in rows if row["class"] == "all"}
    assert [figures[name] for name in ("identifiers", "categories", "relations", "problem list")] == [1, 1, 1, 1]
