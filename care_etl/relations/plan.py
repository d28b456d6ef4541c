"""Links the treatments under a problem's heading in a plan to that problem. No sentence states these links."""

import re
from collections.abc import Iterator

from care_etl.learning.reading import Reading
from care_etl.records import PROBLEM_CATEGORIES, Relation
from care_etl.text.tokens import Gap

_PLAN_SECTIONS = frozenset({"assessment", "plan", "diagnosis", "hospital_course"})
_NUMBERED = r"(?:#+\s*\d{0,2}[.):]?|(?:problem\s*#?\s*)?\(?\d{1,2}[.):](?!\d))"
_MARK = re.compile(rf"[ \t]*(?:(?P<numbered>{_NUMBERED})|(?P<bullet>[-*•·>+]|[a-z][.)](?=\s)))?[ \t]*", re.IGNORECASE)
_LABEL = re.compile(
    r"(?!(?:plan|p|rx|tx|meds?|medications?|\w*\s?treatment|assessment)\b)[A-Za-z][\w /&-]{0,30}:", re.I
)
_LEAD = re.compile(
    r"(?:(?:for|regarding|as for|in terms of|with regard to|his|her|their|the|history of|h/o|hx of|possible|probable"
    r"|likely|suspected|presumed|mild|moderate|severe|acute|chronic|new|stable|uncontrolled|recurrent|\?)\s*){0,4}",
    re.IGNORECASE,
)
_JOINS = re.compile(r"\s*(?:/|&|and|\()\s*", re.IGNORECASE)
_WITHHELD = re.compile(
    r"\b(?:no|not|stop\w*|hold\w*|held|avoid\w*|discontinu\w+|d/c\w*|dc|off|declin\w+|refus\w+|without)\b[^,.;]{0,30}$",
    re.IGNORECASE,
)
_WITHHELD_AFTER = re.compile(r"\s*(?:(?:was|is|were)\s+)?(?:held|on hold|stopped|discontinued|declined)\b", re.I)
_TITLE_MARKS = " \t\r\n:#*=-–"
_NEAR = 45  # characters


def plan_links(reading: Reading) -> list[Relation]:
    """A treatment that is withheld, or that a sentence links to some problem, is left alone."""
    concepts, text = reading.concepts, reading.document.text
    linked = {relation.head for relation in reading.relations}
    planned = [number for number, sentence in enumerate(reading.sentences) if sentence.section in _PLAN_SECTIONS]
    if not any(concepts[number].label == "treatment" and number not in linked for number in planned):
        return []
    links, items, headings, item_end = [], _items(reading), list[int](), 0
    for number in planned:
        concept = concepts[number]
        while item_end <= concept.start:
            item_start, item_end = next(items)
            headings = []
        if concept.label in PROBLEM_CATEGORIES:
            opens = not headings and concept.start >= item_start and _LEAD.fullmatch(text, item_start, concept.start)
            if opens or (headings and _JOINS.fullmatch(text, concepts[headings[-1]].end, concept.start)):
                headings.append(number)
        elif concept.label == "treatment" and number not in linked and not _is_withheld(reading, number):
            problems = (heading for heading in headings if concepts[heading].is_patients_problem)
            links += [Relation(number, problem, "treats", rule_derived=True) for problem in problems]
    return links


def _is_withheld(reading: Reading, number: int) -> bool:
    concept, sentence, text = reading.concepts[number], reading.sentences[number], reading.document.text
    start = max(concept.start - _NEAR, reading.document.offsets(sentence.first, sentence.stop)[0])
    return concept.allergy or bool(
        _WITHHELD.search(text, start, concept.start) or _WITHHELD_AFTER.match(text, concept.end)
    )


def _items(reading: Reading) -> Iterator[tuple[int, int]]:
    """Where each item's first word stands, and where the next item begins. Together they cover the note."""
    document, text = reading.document, reading.document.text
    problem_starts = {concept.start for concept in reading.concepts if concept.label in PROBLEM_CATEGORIES}
    sentences = [sentence for sentence in document.sentences if sentence.section in _PLAN_SECTIONS]
    titles = {
        sentence
        for sentence in sentences
        if text[slice(*document.offsets(sentence.first, sentence.stop))].strip(_TITLE_MARKS) == sentence.heading
    }
    if len(plans := {title for title in titles if title.section == "plan"}) > 1:
        # Each problem has a "Plan:" of its own, which carries its item on.
        titles -= plans
    item_start, indent, is_bulleted, previous = 0, 0, False, None
    for sentence in sentences:
        start, gap = int(document.tokens.starts[sentence.first]), document.tokens.gaps[sentence.first]
        mark = _MARK.match(text, start)
        assert mark is not None  # every part of it is optional
        lead = _LEAD.match(text, mark.end())
        names_problem = mark.end() in problem_starts or (lead is not None and lead.end() in problem_starts)
        if previous is None or previous in titles or sentence in titles or mark["numbered"]:
            opens = True
        elif mark["bullet"]:
            opens = _indent(text, start) <= indent and (is_bulleted or names_problem)
        elif sentence in plans:
            opens = False
        else:
            opens = gap >= Gap.PARAGRAPH or (gap >= Gap.LINE and bool(names_problem or _LABEL.match(text, start)))
        if opens:
            yield item_start, start
            item_start, is_bulleted, indent = mark.end(), bool(mark["bullet"]), _indent(text, start)
        previous = sentence
    yield item_start, len(text)


def _indent(text: str, start: int) -> int:
    before = text[max(start - _NEAR, 0) : start]
    return len(before) - len(before.rstrip(" \t"))
