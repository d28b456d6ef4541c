"""Turns a note's body, which may be an attachment, HTML or RTF, into plain text."""

import base64
import re
from email.message import Message

import msgspec

from care_etl.sources.records import UNDECODED, RowFault, bad_encoding

_RTF_START = re.compile(r"\s*+\{\\rtf")
_HTML_START = re.compile(
    r"\s*+(<\?xml[^>]*+>\s*+)?<(!doctype|!--|html|head|meta|style|body|div|p|br|span|font|table|h[1-6]|[uo]l|pre|b|strong)[\s>/]",
    re.IGNORECASE,
)
_READABLE_TYPES = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf")  # best first


class Attachment(msgspec.Struct, rename="camel"):
    content_type: str = "text/plain"
    data: str = ""


def plain_text(body: str) -> str:
    if _RTF_START.match(body):
        from care_etl.sources.rtf_text import rtf_text

        return rtf_text(body)
    return _html_text(body) if _HTML_START.match(body) else body


def attachment_text(attachments: object, encoding: str | None) -> str:
    """Read the best of the forms in which one document is attached."""
    forms: dict[str, tuple[str, str | None]] = {}
    for attachment in msgspec.convert(attachments, list[Attachment]):
        header = Message()
        header["content-type"] = " ".join(attachment.content_type.split())
        if attachment.data:
            forms.setdefault(header.get_content_type(), (attachment.data, header.get_content_charset(encoding)))
    media_type = next((media_type for media_type in _READABLE_TYPES if media_type in forms), None)
    if media_type is None:
        advice = "it has no plain text, HTML or RTF inside it. A PDF or image is not read and a URL is not fetched."
        raise RowFault("unreadable_attachment", advice)
    data, charset = forms[media_type]
    try:
        text = base64.b64decode("".join(data.split()), validate=True).decode(charset or "utf-8", "surrogateescape")
    except (ValueError, LookupError):
        raise RowFault("bad_attachment", "its attachment has broken base64 or an unknown charset.") from None
    if text.startswith("%PDF"):
        raise RowFault("unreadable_attachment", "its attachment is a PDF, which is not read.")
    if UNDECODED.search(text):
        raise bad_encoding("attachment", encoding)
    return _html_text(text) if "html" in media_type else text


def _html_text(html: str) -> str:
    from care_etl.sources.html_text import html_text

    return html_text(html)
