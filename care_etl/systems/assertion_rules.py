"""The rule-based assertion classifier (thesis 4.3.3), over the cue lists of `models/cues.tsv`."""

from care_etl.assertions.cues import Reach
from care_etl.assertions.outcomes import outcomes_for
from care_etl.systems.masking import Masked

_WINDOW = 4  # words
# The thesis's order; then the outcomes that it does not tell apart.
_PRECEDENCE = ("someone_else", "absent", "uncertain", "hypothetical", "past", "allergy")
_POSSESSIVES = frozenset({"his", "her", "their", "my", "your"})
_OVER_LISTS = frozenset(
    """denies denied deny denying without negative evidence sign signs history hx free
    rule r differential ddx evaluate concern concerning suspicious if return call risks watch""".split()
)
_IN_A_LIST = frozenset({",", "/", "or", "nor", "and", "DISEASE", "SYMPTOM", "SUBSTANCE"})
_REACH_OF_A_LIST = 200  # tokens


def verdict(masked: Masked, concept: int, cues: dict[str, Reach]) -> str:
    outcomes = outcomes_for(masked.reading.concepts[concept].label)
    if next(masked.among(masked.before(concept)), "") not in _POSSESSIVES:
        for meaning in _PRECEDENCE:
            if meaning in outcomes and meaning in cues and _applies(masked, concept, cues[meaning]):
                return meaning
    return outcomes[0]


def _applies(masked: Masked, concept: int, reach: Reach) -> bool:
    cue, tokens = reach.cue, masked.tokens(concept)
    if reach.is_cut_off or reach.distance > _REACH_OF_A_LIST:
        return False
    precedes = cue.first < tokens.start
    between = list(masked.among(range(cue.stop, tokens.start) if precedes else range(tokens.stop, cue.first)))
    if precedes and cue.rule.words == ("no",) and "," in between:
        return _IN_A_LIST.issuperset(between) and _opens_list(masked, concept, cue.first)
    if precedes and not _OVER_LISTS.isdisjoint(cue.rule.words):
        return True
    return sum(word[0].isalnum() for word in between) < _WINDOW


def _opens_list(masked: Masked, concept: int, no: int) -> bool:
    """All three are denied in "no A, B, C". In "A, no B, C" and "no A, B, no C", each "no" denies one."""
    follows_item = no > masked.reading.sentences[concept].first and masked.words[no - 1] == ","
    return not follows_item and "no" not in masked.among(masked.after(concept)[:_REACH_OF_A_LIST])
