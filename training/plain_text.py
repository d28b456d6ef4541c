"""Unlabelled sentences with no sign of an identifier. They teach the eponyms and brands of real reports."""

import re
from itertools import groupby, islice

from care_etl.records import LabelledNote
from training import data
from training.states import STATES

_SENTENCE = re.compile(r"[^\n]+?(?:\.  |\n+|$)")
_SUSPECT = re.compile(
    rf"""(?i:\b(?:drs?|mrs?|ms|miss|doctor|dear|name[sd]?|sample|abcd?|xyz|x{{2,}}|mm/|address|sincerely|re:|cc:
        |dob|id|ninety|hospital|clinic|cent(?:er|re)|university|school|college|institute|home|facility
        |county|street|m\.?d|r\.?n|lives?
        |jan\w*|feb\w*|mar(?:ch)?|apr\w*|june?|july?|aug|august|sept?|september|oct\w*|nov\w*|dec|december
        |christmas|easter|thanksgiving|son|daughter|wife|husband)\b)
    | \b(?:May|Month|[XYZ]|{"|".join(name.replace(" ", "[ ]") for name in STATES.values())})\b
    | \b(?:at|in|from|by)\ [A-Z] | \d[/-]\d+[/-]\d | \d\d?/\d\d
    | \d{{5}} | \b(?:9\d|10\d)[ -]y | \d(?:th|st|nd|rd)\b | \[""",
    re.VERBOSE,
)
_BEFORE_CAPITAL = re.compile(r"[A-Z][a-z]+(?= [A-Z])")
_CAPITALISED_INSIDE = re.compile(r"[a-z,] [A-Z][a-zA-Z]")


def plain_passages() -> list[LabelledNote]:
    """Only sentences with a capitalised word inside: the others teach little."""
    names = {row["name"] for row in islice(data.table("gazetteers/us_first_names_ssa"), 20_000)}

    def is_suspect(sentence: str) -> bool:
        return bool(_SUSPECT.search(sentence)) or not names.isdisjoint(_BEFORE_CAPITAL.findall(sentence))

    passages = []
    for text in data.unlabelled_texts("mtsamples"):
        # The opening is where a report names its patient.
        for suspect, run in groupby(_SENTENCE.findall(text)[4:], key=is_suspect):
            passages += [] if suspect else ["".join(filter(_CAPITALISED_INSIDE.search, run))]
    return [LabelledNote("plain", passage) for passage in dict.fromkeys(passages) if passage]
