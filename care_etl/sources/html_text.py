"""The text that a reader of an HTML note sees, less what is struck out."""

import re
from collections.abc import Mapping

from lxml import etree

_UNSEEN = frozenset(("head", "title", "script", "style", "template", "del", "s", "strike"))
_UNSEEN_STYLE = re.compile(r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|line-through", re.IGNORECASE)
_PARAGRAPHS = frozenset(("p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "pre", "blockquote", "hr"))
_LINES = frozenset(("div", "li", "tr", "ul", "ol", "dt", "dd", "section", "article", "header", "footer", "caption"))
_KEEPS_SPACES = re.compile(r"white-space\s*+:\s*+pre", re.IGNORECASE)
_SPACES = re.compile(r"\s+")


def html_text(html: str) -> str:
    """Parses as a stream of events: a tree would drop what lies under a few hundred unclosed tags."""
    writer = _TextWriter()
    parser = etree.HTMLParser(target=writer, huge_tree=True, no_network=True, encoding="utf-8")
    parser.feed(html.encode(errors="replace") or b" ")
    parser.close()
    return "\n".join(line.strip() for line in "".join(writer.parts).split("\n")).strip()


class _TextWriter:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._open = [(False, False)]  # for each open element: is it unseen, and does it keep its spaces
        self._breaks = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        unseen, keeps_spaces = self._open[-1]
        style = attributes.get("style", "")
        unseen = unseen or tag in _UNSEEN or "hidden" in attributes or bool(_UNSEEN_STYLE.search(style))
        self._open.append((unseen, keeps_spaces or tag == "pre" or bool(_KEEPS_SPACES.search(style))))
        if tag == "br":
            self._breaks += 1
        elif tag in ("td", "th"):
            self.parts.append("\t")
        self._break_around(tag)

    def end(self, tag: str) -> None:
        self._open.pop()
        self._break_around(tag)

    def data(self, text: str) -> None:
        unseen, keeps_spaces = self._open[-1]
        if not unseen and not (self._breaks and text.isspace()):
            self.parts += "\n" * self._breaks, text if keeps_spaces else _SPACES.sub(" ", text)
            self._breaks = 0

    def close(self) -> None:
        """The parser requires this method."""

    def _break_around(self, tag: str) -> None:
        self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS else tag in _LINES)
