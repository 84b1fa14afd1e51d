"""Renders an Outlook message (.msg) with its attachments."""

import email.policy
from collections.abc import Iterator
from functools import partial

import oxmsg
from oxmsg.domain import constants, encodings

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.documents.extraction import Extraction
from leanchat.documents.html import convert_html_fragment
from leanchat.documents.mail import format_message
from leanchat.documents.members import read_member

_HEADERS_BY_RECIPIENT_TYPE = {1: "To", 2: "Cc", 3: "Bcc"}

# WORKAROUND: python-oxmsg 0.0.2 maps these code pages to narrower or unknown Python codecs.
encodings._CODE_PAGE_ENCODINGS.update({page: f"cp{page}" for page in (874, 932, 936, 949, 950)})


def read_outlook_message(data: bytes, extraction: Extraction) -> str:
    message = oxmsg.Message.load(data)
    body = convert_html_fragment(html) if (html := message.html_body) else message.body
    if not body and message.properties.binary_prop_value(constants.PID_RTF_COMPRESSED):
        extraction.add_notice(TranslatableString("The body is compressed RTF, and is left out."))
    sections = [body or ""]
    for attachment in message.attachments:
        display_name = attachment.properties.str_prop_value(constants.PID_DISPLAY_NAME)
        name = (attachment.file_name or display_name or "attachment").rstrip("\0")
        sections.append(read_member(name, partial(_read_attachment, attachment, name), extraction))
    return format_message(_iterate_headers(message), sections).replace("\0", "")


def _iterate_headers(message: oxmsg.Message) -> Iterator[tuple[str, object]]:
    sender = email.policy.default.header_factory("Unstructured", message.sender or "")
    address = message.properties.str_prop_value(constants.PID_SENDER_SMTP_ADDRESS) or ""
    yield "From", sender if address in sender else f"{sender} <{address}>"
    for recipient in message.recipients:
        recipient_type = recipient.properties.int_prop_value(constants.PID_RECIPIENT_TYPE) or 1
        address = " ".join(dict.fromkeys((recipient.name, recipient.email_address))).strip("\0 ")
        yield _HEADERS_BY_RECIPIENT_TYPE.get(recipient_type, "To"), address
    yield "Date", message.sent_date
    yield "Subject", message.subject


def _read_attachment(attachment: oxmsg.attachment.Attachment, name: str) -> bytes:
    if attachment.file_bytes is None:
        raise LeanchatError(
            TranslatableString("{name} is an Outlook item or a link, not a file.", name=name)
        )
    return attachment.file_bytes
