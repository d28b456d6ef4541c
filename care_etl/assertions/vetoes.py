"""Turns of phrase that rule an assertion out. They are too rare in the labels for the classifier to learn."""

import re

from care_etl.assertions.cues import Reach
from care_etl.learning.reading import Reading
from care_etl.text.tokens import Gap

_REPORTS = r"(?:reports?|reported|states?|stated|says?|said|notes?|noted|noticed|feels|thinks)(?: that)?"
_WOMAN = r"(?:mother|mom|mum|wife|daughter|sister|aunt|grandmother|grandma|niece|girlfriend)"
_MAN = r"(?:father|dad|husband|son|brother|uncle|grandfather|grandpa|nephew|boyfriend)"
_PATIENT = r"(?:the )?(?:pt|patient|child|baby)"
# The pronoun must be one that the relative cannot mean of themselves.
_INFORMANT = re.compile(rf"(?:\w+ )?(?:{_WOMAN} {_REPORTS} he|{_MAN} {_REPORTS} she|\w+ {_REPORTS} {_PATIENT})\b")
_GRADED_ITEM = re.compile(
    r" , (?:and )?(?:an? )?(?:mild|moderate|marked|slight|trace|loud|faint|minimal|small|large|scattered|occasional)\b"
)

_UNANSWERED = re.compile(
    r"(?:\w+ ){0,2}: (?:unknown|unk|not (?:on file|assessed|asked|recorded|documented|answered)|never assessed"
    r"|unable to (?:assess|obtain)|declined to answer|_ _)(?: |$)"
)
_ARRIVAL = re.compile(r"\b(?:walk - in|presents|presented|seen|here|came in|brought in|admitted)(?: today)? with$")
_LEADS_TO_AN_AIM = frozenset({"to", "should", "must", "will", "not", "cannot", "t"})


def is_only_intended(reading: Reading, reach: Reach | None) -> bool:
    """Someone who is advised, trying or not ready "to quit smoking" still smokes."""
    if reach is None or reach.cue.rule.words[0] not in ("quit", "stopped") or not reach.cue.first:
        return False
    return reading.document.words[reach.cue.first - 1] in _LEADS_TO_AN_AIM


def is_unanswered(reading: Reading, concept: int) -> bool:
    """A form's line with no answer, "Tobacco use: not on file", says neither yes nor no."""
    stop = reading.ranges[concept][1]
    following = reading.document.words[stop : stop + 7]
    if ":" not in following[:3] or not (answer := _UNANSWERED.match(" ".join(following))):
        return False
    # "Fever: unknown source" goes on to speak of a fever.
    after = stop + len(answer[0].split())
    rest = reading.document.words[after : min(after + 1, reading.sentences[concept].stop)]
    return not rest or not rest[0].isalpha() or rest[0] == "if" or reading.document.tokens.gaps[after] > Gap.SPACE


def vetoed(reading: Reading, concept: int, outcome: str, reach: Reach | None) -> bool:
    (first, stop), words = reading.ranges[concept], reading.document.words
    if outcome == "hypothetical" and reach is None:  # "return with fever" is a precaution, but not "here with fever"
        return bool(_ARRIVAL.search(" ".join(words[max(first - 5, 0) : first])))
    if reach is None or reach.cue.first > first or outcome not in ("absent", "someone_else"):
        return False
    lead = " ".join(words[max(reach.cue.first, first - 40) : first + 1])
    if outcome == "someone_else":  # "mother reports he has asthma"
        return bool(_INFORMANT.match(lead))
    # A denied list names findings and ends in "or"; one that goes on to grade them has turned to what was found.
    rest = words[stop : min(reading.sentences[concept].stop, stop + 40)]
    return bool(_GRADED_ITEM.search(lead)) and {"or", "nor"}.isdisjoint([*lead.split(",")[-1].split(), *rest])
