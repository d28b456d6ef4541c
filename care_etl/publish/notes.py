"""A note as it is published: identifiers rendered, and every offset moved to match."""

from dataclasses import dataclass
from datetime import date

from care_etl.chart import Analysis, Note
from care_etl.deidentify.offsets import substitute, with_tags
from care_etl.deidentify.render import Renderer
from care_etl.records import Concept, Relation, Span


@dataclass(frozen=True)
class PublishedNote:
    key: str
    true_date: date | None
    """For ordering and intervals only: it must not be published."""
    date: date | None
    type: str | None
    encounter_id: str | None
    """Raw, like `true_date`."""
    text: str
    concepts: list[Concept]
    relations: list[Relation]
    version: str

    def mention_key(self, concept: int) -> str:
        return f"{self.key}-{concept}"


def published_note(note: Note, analysis: Analysis, renderer: Renderer) -> PublishedNote:
    row, identifiers = note.row, analysis.identifiers
    tagged, to_tagged = with_tags(row.text, identifiers)
    tags = [Span(*to_tagged.span(identifier.start, identifier.end)) for identifier in identifiers]
    text, to_published = substitute(tagged, tags, renderer.replacements(row, identifiers))
    return PublishedNote(
        key=note.key,
        true_date=row.note_date,
        date=renderer.column_date(row.note_date),
        type=renderer.column_text(row.note_type),
        encounter_id=row.encounter_id,
        text=text,
        concepts=to_published.concepts(analysis.concepts or []),
        relations=analysis.relations,
        version=analysis.version,
    )
