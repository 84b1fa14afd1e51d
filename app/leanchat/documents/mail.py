"""Renders an e-mail, in MIME or in Outlook's format, with its attachments."""

import email
import email.policy
from collections.abc import Iterable, Iterator
from email.message import MIMEPart
from functools import partial

import webencodings

from leanchat.documents.extraction import Extraction
from leanchat.documents.html import convert_html_fragment
from leanchat.documents.members import read_member
from leanchat.documents.text_encoding import decode_text, normalize_newlines

_HEADER_NAMES = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
_CHARSETS_TO_DETECT = ("us-ascii", "ascii")


def read_mime_message(data: bytes, extraction: Extraction) -> str:
    message = email.message_from_bytes(data, policy=email.policy.default)
    headers = ((name, value) for name in _HEADER_NAMES for value in message.get_all(name, ()))
    return format_message(headers, _render_part(message, extraction))


def format_message(headers: Iterable[tuple[str, object]], sections: Iterable[str]) -> str:
    header_text = "\n".join(f"{name}: {value}" for name, value in headers if value)
    # The standard library keeps the bytes of an unencoded header as surrogate escapes.
    header_text = header_text.encode(errors="surrogateescape").decode(errors="replace")
    texts = (normalize_newlines(text).strip() for text in (header_text, *sections))
    return "\n\n".join(filter(None, texts))


def _render_part(part: MIMEPart, extraction: Extraction) -> Iterator[str]:
    content_type, name = part.get_content_type(), part.get_filename()
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        children = list(part.iter_parts())
        if content_type == "multipart/alternative" and children:
            children = _select_alternatives(children)
        for child in children:
            yield from _render_part(child, extraction)
    elif content_type in ("message/rfc822", "message/global"):
        name = f"{(name or 'message').removesuffix('.eml')}.eml"
        yield read_member(name, part.get_content().as_bytes, extraction)
    elif part.is_multipart():  # A delivery report, which consists of blocks of headers.
        yield from map(str, part.get_payload())
    elif part.get_content_maintype() in ("text", "multipart") and not (
        name or part.is_attachment()
    ):
        text = _decode_text_part(part, extraction.name)
        yield convert_html_fragment(text) if content_type == "text/html" else text
    else:
        name = name or content_type.replace("/", ".")
        yield read_member(name, partial(_decode_payload, part), extraction)


def _select_alternatives(parts: list[MIMEPart]) -> list[MIMEPart]:
    """Return the body that a mail client shows, which is the last, and any invitation."""
    bodies = [
        part
        for part in parts
        if part.is_multipart() or part.get_content_type() in ("text/plain", "text/html")
    ]
    return bodies[-1:] + [part for part in parts if part not in bodies]


def _decode_text_part(part: MIMEPart, name: str) -> str:
    data, charset = _decode_payload(part), part.get_content_charset("ascii")
    # Like browsers, mail clients read a label such as "euc-kr" as its Windows superset.
    if charset not in _CHARSETS_TO_DETECT and (encoding := webencodings.lookup(charset)):
        return str(webencodings.decode(data, encoding)[0])
    return decode_text(name, data).text


def _decode_payload(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""
