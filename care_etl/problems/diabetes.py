"""ICD-10-CM takes diabetes of no stated type as type 2. The rest of the chart may know better."""

from care_etl.problems.meanings import Meanings
from care_etl.problems.mentions import Mention

_TYPE_1, _TYPE_2 = "E10", "E11"


def retype_complications(mentions: list[Mention], meanings: Meanings) -> None:
    """Where the notes give type 1 and never type 2, "diabetic neuropathy" takes the type 1 code."""
    coded = [mention for mention in mentions if not mention.is_denial and mention.concept.code]
    if not any(str(mention.concept.code).startswith(_TYPE_1) and mention.role != "suspects" for mention in coded):
        return
    assumed = [mention for mention in coded if str(mention.concept.code).startswith(_TYPE_2)]
    if any(_names_type_2(mention) for mention in assumed):
        return
    for mention in assumed:
        concept = mention.concept
        if not mention.loose_rule and meanings.is_billable(code := str(concept.code).replace(_TYPE_2, _TYPE_1)):
            mention.meanings = [
                meanings.of(code, mention.words, concept.label == "symptom", mention.meaning.identity.side)
            ]


def _names_type_2(mention: Mention) -> bool:
    return "2" in mention.meaning.stems or (mention.meaning.is_plain and not mention.loose_rule)
