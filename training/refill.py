"""Refills a note's identifier slots with random, ambiguous and made-up values, keeping each slot's form."""

import re
import string
from datetime import date, timedelta
from functools import cache
from random import Random

from care_etl.records import Identifier, LabelledNote
from training import data
from training.states import STATES

_PLACEHOLDER = re.compile(r"(?i)\b(?:abcd?|xyz|x+|y+|sample|name|address|mm|dd|yyyy|month)\b|^[A-Z]$")
_PLACEHOLDERS = ("X", "Y", "A", "XX", "XXX", "XXXXX", "XYZ", "ABC", "ABCD", "Abc", "Xyz", "Sample Name")
_WORD = re.compile(r"[^\W\d_]+")
_PARTICLES = frozenset("""de del la van von der den da dos di bin al el jr sr ii iii mc""".split())
_GENERIC = frozenset(
    """hospital hosp medical med center centre ctr clinic health healthcare care regional community general
    memorial university college school high middle elementary academy pharmacy rehab rehabilitation
    nursing home house surgery practice family associates group partners institute cancer children s st
    saint of the and at for county infirmary royal hospice imaging urgent pediatrics senior living
    assisted manor inc co llc street avenue ave road rd drive dr lane ln court ct way boulevard blvd apt
    suite ste unit box po north south east west hall building pavilion place terrace close flat tower""".split()
)
_FACILITIES = """Hospital|Hospital|Medical Center|Medical Center|Clinic|General|Memorial|Regional|Health|Rehab|Pharmacy
    |Nursing Home|Family Practice|High School|Urgent Care|Hosp|Med Ctr|Memory Care|Rehabilitation|Home Care|Hospice
    |Assisted Living|Manor|House|Lodge|Village|Academy|Elementary|College|Associates|Orthopedics|Eye Center|Imaging
    |Dialysis|Drug|Medical Supply|Ambulance|Labs|Church|Mission|Foods|Motors|Trucking|Construction|Farms|Bank|Grill
    |Industries|Company|Systems|Inn|Children's Hospital|Cancer Center|Behavioral Health|Day Program|Surgery""".split(
    "|"
)
_NAME_WORDS = """Amber Anchor Apex Ash Aspen Autumn Bay Beacon Birch Blue Bridge Bright Brook Canyon Cedar Central City
    Cliff Clover Coast Comfort Cove Creek Crest Crown Dale Eagle East Elm Faith Falls Fern Field First Forest Garden
    Gate Golden Good Grace Grand Green Grove Harbor Haven Heights Heritage Hill Holy Hope Horizon Iron Island Lake
    Laurel Liberty Maple Meadow Mercy Metro Mill Mountain New North Oak Orchard Pacific Park Peak Pine Pioneer Point
    Prairie Premier Ridge River Rock Rose Sacred Shore Silver South Springs Star Stone Summit Sunrise Trinity Twin
    Union United Valley View Vista West Willow Woods""".split()
_DATE_FORMATS = (
    "{m}/{d}/{y}", "{m:02}/{d:02}/{y}", "{m}/{d}/{yy}", "{m:02}/{d:02}/{yy}", "{m}-{d}-{yy}", "{m:02}-{d:02}-{y}",
    "{y}-{m:02}-{d:02}", "{y}/{m:02}/{d:02}", "{d:02}.{m:02}.{y}", "{d}.{m}.{yy}", "{d:02}/{m:02}/{y}",
    "{month} {d}, {y}", "{mon} {d}, {y}", "{mon}. {d} {y}", "{d} {month} {y}", "{d:02}-{mon}-{y}", "{d}{mon}{yy}",
    "{month} {th}, {y}", "{th} {month} {y}", "{th} of {month}", "{mon} {th}", "{month} {d}", "{m}/{d}", "{m}/{d}",
    "{m:02}/{d:02}", "{m}/{y}", "{mon} '{yy}", "{month} {y}", "{month} of {y}",
)  # fmt: skip
_OLD_AGES = [f"ninety{unit}" for unit in ("", "-one", "-two", " three", "-four", "-five", " six", "-seven", "-nine")]


@cache
def _pools() -> dict[str, list[str]]:
    def column(name: str, key: str = "name") -> list[str]:
        return [row[key] for row in data.table(f"gazetteers/{name}")]

    first, last = column("us_first_names_ssa"), column("us_surnames_census2010")
    international = [name for name in column("intl_names") if name.isalpha()]
    medical = {word for text in data.unlabelled_texts("mtsamples") for word in _WORD.findall(text) if word.islower()}
    return {
        "first": first[:1000] * 8 + first[:20_000] + international,
        "last": last[:2000] * 8 + last[:30_000] + last[30_000::8] + international,
        "ambiguous": [name for name in first[:3000] + last[:12_000] if name.lower() in medical and len(name) > 2],
        "city": column("us_zip_city_state", "city") + column("cities_geonames")[:6000],
        "street": column("us_streets_openaddresses", "street") + column("us_roads_tiger")[5000::10],
        "hospital": [string.capwords(name) for name in column("us_hospitals_cms") if len(name) < 42],
    }


def _cased_like(model: str, value: str) -> str:
    return value.upper() if model.isupper() else value.lower() if model.islower() else value


class Refill:
    """Gives a word the same replacement throughout one note."""

    def __init__(self, random: Random, note: LabelledNote, seen: dict[str, list[str]]) -> None:
        """`seen` has the values of each class in other notes."""
        self._random, self._text, self._seen = random, note.text, seen
        self._chosen: dict[str, str] = {}

    def __call__(self, identifier: Identifier) -> str:
        old, label = self._text[identifier.start : identifier.end], identifier.label
        is_placeholder = bool(_PLACEHOLDER.search(old))
        if self._random.random() < (0.45 if is_placeholder else 0.15):
            return old
        if label in ("patient", "doctor", "hospital", "location") and self._random.random() < 0.1:
            placeholder = self._random.choice(_PLACEHOLDERS)
            return placeholder if self._random.random() < 0.15 else self._random.choice(self._seen[label])
        if label in ("patient", "doctor"):
            if is_placeholder:
                return " ".join(self._name(kind) for kind in self._random.choice([["last"], ["first", "last"]]))
            return self._person(old)
        if label == "hospital":
            return self._facility(old, is_placeholder)
        if label == "location":
            return self._place(old, is_placeholder)
        if label == "date":
            return self._date(old, is_placeholder)
        if label == "age":
            return self._random.choice([str(self._random.randint(90, 104))] * 30 + _OLD_AGES) if old.isdigit() else old
        return self._scrambled(old, letters=label == "id")

    def _pick(self, pool: str) -> str:
        return self._random.choice(_pools()[pool])

    def _name(self, pool: str) -> str:
        draw = self._random.random()
        if draw < 0.04:
            return self._pick("ambiguous")
        if draw < 0.2:
            return self._pick(pool)[:4] + self._pick("last")[-4:].lower()
        return self._pick(pool)

    def _swapped(self, word: str, value: str) -> str:
        return _cased_like(word, self._chosen.setdefault(word.lower(), value))

    def _person(self, old: str) -> str:
        def swap(match: re.Match[str]) -> str:
            word = match[0]
            if word.lower() in _PARTICLES:
                return word
            if len(word) <= 2 or (len(word) == 3 and not word.istitle() and word == old):
                return self._scrambled(word, letters=True)
            is_first = match.start() > 0 if "," in old else match.end() < len(old)
            if word == old:
                is_first = self._random.random() < 0.5
            return self._swapped(word, self._name("first" if is_first else "last"))

        return _WORD.sub(swap, old)

    def _proper_words(self, old: str) -> str:
        def swap(match: re.Match[str]) -> str:
            word = match[0]
            if word.lower() in _GENERIC or len(word) < 4 or word.title() in STATES.values():
                return word
            return self._swapped(word, self._pick(self._random.choice(["city", "last"])))

        return _WORD.sub(swap, old, count=2)

    def _facility(self, old: str, is_placeholder: bool) -> str:
        draw = self._random.random()
        if is_placeholder or (draw < 0.4 and " " in old):
            plain = " ".join(self._random.sample(_NAME_WORDS, self._random.randint(1, 2)))
            name = self._random.choice([plain, plain, self._pick("city"), self._pick("last")])
            named = f"{name} {self._random.choice(_FACILITIES).strip()}"
            value = self._random.choice([named, named, self._pick("hospital")])
            return value if is_placeholder else _cased_like(old, value)
        if old.isupper() and len(old) <= 4 and draw < 0.5:
            return self._scrambled(old[:-1], letters=True) + old[-1]
        return self._proper_words(old) if draw < 0.7 else old

    def _place(self, old: str, is_placeholder: bool) -> str:
        if old in STATES or old.title() in STATES.values():
            return _cased_like(old, self._random.choice(list(STATES if old in STATES else STATES.values())))
        if is_placeholder:
            return self._random.choice([self._pick("city"), f"{self._random.randint(1, 9999)} {self._pick('street')}"])
        if re.fullmatch(r"\d+ [\w .]+", old) and self._random.random() < 0.4:
            return _cased_like(old, f"{self._random.randint(1, 9999)} {self._pick('street')}")
        if old.replace(" ", "").isalpha() and self._random.random() < 0.4:
            return _cased_like(old, self._pick("city"))
        return self._proper_words(self._scrambled(old))

    def _date(self, old: str, is_placeholder: bool) -> str:
        if not is_placeholder and (len(old) < 6 or not re.search(r"\d", old) or self._random.random() < 0.5):
            return old
        day = date(2030, 1, 1) - timedelta(days=self._random.randrange(self._random.choice([5000, 36_000])))
        suffix = "th" if 3 < day.day < 21 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        parts = {"y": day.year, "yy": f"{day:%y}", "m": day.month, "d": day.day, "th": f"{day.day}{suffix}"}
        return self._random.choice(_DATE_FORMATS).format(month=f"{day:%B}", mon=f"{day:%b}", **parts)

    def _scrambled(self, old: str, letters: bool = False) -> str:
        def other(character: str) -> str:
            if character.isdigit():
                return self._random.choice(string.digits)
            if letters and character.isalpha():
                return _cased_like(character, self._random.choice(string.ascii_lowercase))
            return character

        return "".join(map(other, old))
