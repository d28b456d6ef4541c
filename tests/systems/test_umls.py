import gzip

import pytest

from care_etl.export.mappings import Mappings

# Invented identifiers: concept, language, source, term type, code, term, suppressed
ATOMS = [
    ("C1", "ENG", "MSH", "MH", "D1", "Fever, Glimmerwick", "N"),
    ("C1", "FRE", "MSHFRE", "MH", "D1", "frobnose", "N"),
    ("C2", "ENG", "RXNORM", "IN", "2", "zorblatine", "N"),
    ("C2", "ENG", "RXNORM", "IN", "2", "quuxamab", "O"),
    ("C3", "ENG", "ICD10CM", "PT", "I10", "Essential hypertension", "N"),
    ("C3", "ENG", "SNOMEDCT_US", "PT", "1000001", "Essential hypertension", "N"),
    ("C4", "ENG", "ICD10CM", "PT", "M10.9", "Gout", "N"),
    ("C4", "ENG", "SNOMEDCT_US", "PT", "1000002", "Gout", "N"),
    ("C4", "ENG", "SNOMEDCT_US", "PT", "1000003", "Gouty disorder", "N"),
]
TYPES = [("C1", "T033"), ("C1", "T047"), ("C2", "T121"), ("C3", "T047"), ("C4", "T047")]


@pytest.fixture
def release(tmp_path):
    folder = tmp_path / "META"
    folder.mkdir()
    atoms = "".join("{}|{}|P|L|PF|S|Y|A||||{}|{}|{}|{}|0|{}||\n".format(*atom) for atom in ATOMS)
    (folder / "MRCONSO.RRF.gz").write_bytes(gzip.compress(atoms.encode()))
    (folder / "MRSTY.RRF").write_text("".join("{}|{}|A1|Name|AT1||\n".format(*row) for row in TYPES))
    return folder


def test_its_terms_feed_the_look_up_and_travel_with_the_weights(site, release, run, evaluate, gold, tmp_path):
    assert "5 terms" in site.cli("import-umls", release).output
    run("train", gold, "--system", "baseline", "--models", site.root / "models", "--out", tmp_path / "out")
    note = "=== a\nHe took {zorblatine|med} for the {glimmerwick fevers|dis}. He took quuxamab for the frobnose."
    (tmp_path / "note.txt").write_text(note)
    assert evaluate(tmp_path / "note.txt", "--models", tmp_path / "out", "--alone")["categories", "all"]["f1"] == 1


def test_only_a_code_with_one_snomed_synonym_gets_it_and_a_sites_own_row_wins(site, release):
    def codes(code):
        return [coding["code"] for coding in Mappings(site.home).diagnosis(code)["coding"]]

    site.cli("import-umls", release)
    assert (codes("I10"), codes("M10.9")) == (["I10", "1000001"], ["M10.9"])
    (site.root / "fhir_mappings" / "snomed.tsv").write_text("code\tconcept_id\tdisplay\nI10\t2000001\n")
    assert codes("I10") == ["I10", "2000001"]


def test_a_cut_file_is_refused_and_nothing_is_written(site, release):
    (release / "MRSTY.RRF").write_text("C1|T047|A1|Name|AT1||\nC2|T1")
    assert "MRSTY.RRF, line 2" in site.cli("import-umls", release, succeeds=False).output
    assert not site.root.exists()
