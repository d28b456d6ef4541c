"""Builds `lexicon.npz`: word vectors, and each word's traits from name lists and terminologies."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import scipy.sparse
import spacy
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from care_etl.deidentify.offsets import with_tags
from care_etl.learning.lexicon import TRAIT_STEPS, TRAITS, VECTOR_STEPS, Floats, fold, hash_text
from care_etl.resources import ModelFiles
from care_etl.text.tokens import TOKEN
from training import data
from training.states import STATES

GENERAL_SIZE, CLINICAL_SIZE = 112, 48
COMMONEST_GENERAL_WORDS = 240_000
_LONG_NUMBER = re.compile(r"\d[\d.]{2,}")
_EXTERNAL = ("maccrobat2020", "ncbi_disease", "bc5cdr", "medmentions_devtest", "phee")
_TRAIT_OF_LABEL = {
    "disease": "Disease_disorder Disease SpecificDisease DiseaseClass T047 T191 T037 T048 T046 T019 T007 T005",
    "symptom": "Sign_symptom T184",
    "drug": "Medication Chemical Drug T121 T195",
    "lab": "Diagnostic_procedure T059 T060",
    "procedure": "Therapeutic_procedure T061 T074",
    "anatomy": "Biological_structure T023 T029 T030",
}


def _words(text: str) -> list[str]:
    zeroed = _LONG_NUMBER.sub(lambda number: re.sub(r"\d", "0", number[0]), text)
    return TOKEN.findall(fold(zeroed))


def _count(phrases: Iterable[str]) -> Counter[str]:
    return Counter(word for phrase in phrases for word in set(_words(phrase)) if word.isalpha())


def _column(name: str, *columns: str) -> Iterator[str]:
    return (row.get(column, "") for row in data.table(name) for column in columns)


def _scaled(counts: dict[str, int], ceiling: float) -> dict[str, float]:
    return {word: min(math.log1p(count) / math.log(ceiling), 1) for word, count in counts.items()}


def _name_traits() -> dict[str, dict[str, float]]:
    surnames = Counter(
        {fold(r["name"]): int(r["count"]) // 50 for r in data.table("gazetteers/us_surnames_census2010")}
    )
    born = ((r["name"], int(r["female"]) + int(r["male"])) for r in data.table("gazetteers/us_first_names_ssa"))
    first_names = Counter({fold(name): count // 20 for name, count in born if count >= 20})
    for row in data.table("gazetteers/intl_names"):
        (surnames if row["kind"] == "surname" else first_names).update(dict.fromkeys(_words(row["name"]), 20))
    places = [*_column("gazetteers/us_zip_city_state", "city"), *_column("gazetteers/cities_geonames", "name")]
    return {
        "surname": _scaled(surnames, 5000),
        "first_name": _scaled(first_names, 10_000),
        "city": _scaled(_count([*places, *_column("gazetteers/us_counties", "name")]), 30),
        "state": dict.fromkeys(_count([*STATES, *STATES.values()]), 1.0),
        "hospital": _scaled(_count(_column("gazetteers/us_hospitals_cms", "name")), 100),
        "street": _scaled(_count(_column("gazetteers/us_roads_tiger", "name")), 1000),
    }


def _medical_traits() -> dict[str, dict[str, float]]:
    phrases: dict[str, set[str]] = defaultdict(set)
    for name in _EXTERNAL:
        for record in data.records(f"external/{name}"):
            for span in record["spans"]:
                for trait, labels in _TRAIT_OF_LABEL.items():
                    if span["label"] in labels.split():
                        phrases[trait].add(record["text"][span["start"] : span["end"]].lower())
    for code, terms in ModelFiles().rows("terms/*.tsv", "code", "terms"):
        phrases["symptom" if code.startswith("R") else "disease"].update(terms.split("|"))
    for row in data.table("terminology/nlm_conditions"):
        trait = "procedure" if row["is_procedure"] == "1" else "disease"
        phrases[trait].update([row["primary_name"], *row.get("synonyms", "").split("|")])
    phrases["disease"].update(
        _column("terminology/doid_terms", "term"), _column("terminology/mesh_diseases", "heading")
    )
    for kind, term in data.vocabulary():
        phrases[{"treatment": "procedure", "test": "lab"}.get(kind, kind)].add(term)
    phrases["drug"].update(_column("terminology/drug_names", "name"))
    phrases["lab"].update(_column("terminology/lab_names", "label"))
    phrases["medical_name"].update(_column("terminology/icd10cm_index_fy2017", "path"))
    return {trait: _scaled(_count(found), 10 if trait == "drug" else 60) for trait, found in phrases.items()}


def _clinical_texts() -> list[list[str]]:
    texts = [text for name in ("mtsamples", "aci_bench", "vaers") for text in data.unlabelled_texts(name)]
    texts += [record["text"] for name in _EXTERNAL for record in data.records(f"external/{name}")]
    texts += [with_tags(note.text, note.phi)[0] for note in data.labelled_notes()]
    return [_words(text) for text in texts]


def _clinical_vectors(texts: list[list[str]], vocabulary: list[str]) -> Floats:
    """A truncated SVD of how much more often than by chance each word has each neighbour."""
    numbers = {word: number for number, word in enumerate(vocabulary)}
    stream = np.array([numbers.get(word, -1) for words in texts for word in words])
    size, blocks = len(vocabulary), []
    for offsets in ((1,), (2, 3)):
        left = np.concatenate([stream[:-offset] for offset in offsets])
        right = np.concatenate([stream[offset:] for offset in offsets])
        known = (left >= 0) & (right >= 0)
        counts = scipy.sparse.csr_array((np.ones(known.sum(), np.float32), (left[known], right[known])), (size, size))
        blocks += [counts, counts.T]
    pairs = scipy.sparse.hstack(blocks).tocsr().tocoo()
    contexts = pairs.sum(axis=0) ** 0.75
    expected = pairs.sum(axis=1)[pairs.row] * contexts[pairs.col] / contexts.sum()
    pairs.data = np.maximum(np.log(pairs.data / expected), 0)
    left_vectors, strengths, _ = randomized_svd(normalize(pairs.tocsr()), CLINICAL_SIZE, random_state=data.SEED)
    return normalize(left_vectors * np.sqrt(strengths)) * math.sqrt(CLINICAL_SIZE)


def _general_ranks(vocab: spacy.vocab.Vocab) -> dict[str, dict[str, int]]:
    """For each folded word, the place of each of its spellings in the vectors' order of frequency."""
    ranks: dict[str, dict[str, int]] = defaultdict(dict)
    for rank, key in enumerate(vocab.vectors.key2row):
        if TOKEN.fullmatch(spelling := vocab.strings[key]):
            ranks[fold(spelling)][spelling] = rank
    return ranks


def _general_traits(ranks: dict[str, dict[str, int]]) -> dict[str, dict[str, float]]:
    common, capitalised = {}, {}
    for word, spellings in ranks.items():
        lower, title = (math.log(spellings.get(form, 700_000) + 100) for form in (word, word.title()))
        common[word] = (math.log(700_100) - lower) / math.log(2000)
        capitalised[word] = max(0.5 + (lower - title) / 6, 0.07)
    return {"common": common, "capitalised": capitalised}


def _packed(words: list[str], rows: Floats, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    keys, firsts = np.unique(np.array([hash_text(word) for word in words], np.uint32), return_index=True)
    return np.insert(keys, 0, 0), np.insert(np.rint(rows[firsts]).astype(dtype), 0, 0, axis=0)


def build(out: Path) -> None:
    texts = _clinical_texts()
    spread = Counter(word for words in texts for word in set(words))
    clinical = sorted(word for word, count in spread.items() if count >= 3)
    vocab = spacy.load("en_core_web_lg", exclude=["tagger", "parser", "ner", "tok2vec", "lemmatizer"]).vocab
    ranks, medical = _general_ranks(vocab), _medical_traits()
    traits = _name_traits() | medical | _general_traits(ranks)
    traits["clinical"] = _scaled({word: spread[word] - 2 for word in clinical}, 3000)

    wanted = set(clinical).union(*medical.values())
    general = sorted(w for w, rows in ranks.items() if w in wanted or min(rows.values()) < COMMONEST_GENERAL_WORDS)
    commonest_spellings = [min(ranks[word], key=ranks[word].__getitem__) for word in general]
    full = normalize(np.asarray(vocab.vectors.data)[vocab.vectors.find(keys=commonest_spellings)])
    reduced = PCA(GENERAL_SIZE, random_state=data.SEED).fit(full[np.isin(general, clinical)]).transform(full)
    reduced /= np.sqrt(reduced.std(axis=0))
    words = sorted({*general, *clinical})
    vectors = np.zeros((len(words), GENERAL_SIZE + CLINICAL_SIZE), np.float32)
    vectors[np.searchsorted(words, general), :GENERAL_SIZE] = normalize(reduced) * math.sqrt(GENERAL_SIZE)
    vectors[np.searchsorted(words, clinical), GENERAL_SIZE:] = _clinical_vectors(texts, clinical)

    described = sorted(set().union(*traits.values()))
    levels = np.array([[traits[trait].get(word, 0) for trait in TRAITS] for word in described]).clip(0, 1)
    trait_keys, trait_rows = _packed(described, levels * TRAIT_STEPS, np.uint8)
    vector_keys, vector_rows = _packed(words, vectors * VECTOR_STEPS, np.int8)
    np.savez_compressed(
        out / "lexicon.npz", trait_keys=trait_keys, traits=trait_rows, vector_keys=vector_keys, vectors=vector_rows
    )
    print(f"lexicon: traits for {len(described):,} words, vectors for {len(words):,}")
