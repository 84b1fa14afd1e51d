"""Renders a branch as one self-contained HTML page that runs no script and loads no resource."""

import base64
import itertools
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import assert_never

from leanchat.core.chats import Chat
from leanchat.core.messages import Message
from leanchat.core.parts import ImagePart
from leanchat.documents.markdown.parser import render_html
from leanchat.transfer.writers.outline import (
    CitationsItem,
    DelegatedTask,
    LabeledItem,
    MarkdownItem,
    OutlineItem,
    PlainTextItem,
    iterate_turns,
    strip_control_characters,
)

MAX_EXPANDED_STEPS = 3

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
)
_EMBEDDED_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def render_html_page(
    chat: Chat, messages: Sequence[Message], tasks: Sequence[DelegatedTask] = ()
) -> Iterator[str]:
    title = _escape_text(chat.title or "Chat")
    style = (files("leanchat.resources") / "export.css").read_text("utf-8")
    yield f"""<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1 dir="auto">{title}</h1>
"""
    for turn in iterate_turns(messages, tasks):
        yield f'<section class="{"user" if turn.is_user else "reply"}">\n'
        yield f"<header>{_escape_text(turn.heading)}</header>\n"
        for are_steps, items in itertools.groupby(turn.items, _is_step):
            elements = [f"{_render_item(item)}\n" for item in items]
            if are_steps and len(elements) > MAX_EXPANDED_STEPS:
                label = f"<summary>Reasoning, calls and results ({len(elements)})</summary>"
                elements = [f'<details class="steps">{label}\n', *elements, "</details>\n"]
            yield from elements
        yield "</section>\n"
    yield "</body>\n</html>\n"


def _is_step(item: OutlineItem) -> bool:
    return isinstance(item, LabeledItem) and item.is_step


def _render_item(item: OutlineItem) -> str:
    match item:
        case MarkdownItem():
            return f'<div dir="auto">{strip_control_characters(render_html(item.markdown))}</div>'
        case PlainTextItem():
            return f'<div class="plain" dir="auto"><p>{_escape_text(item.text)}</p></div>'
        case LabeledItem() if item.text:
            label, text = _escape_text(item.label), _escape_text(item.text)
            return f"<details><summary>{label}</summary><pre>\n{text}</pre></details>"
        case LabeledItem():
            return f'<p class="note">{_escape_text(item.label)}</p>'
        case CitationsItem():
            links = (
                f'<a href="{_escape_text(source.url)}" rel="noreferrer">'
                f"{_escape_text(source.title or source.url)}</a>"
                for source in item.citations
            )
            return f'<p class="note">Sources: {" · ".join(links)}</p>'
        case ImagePart() if item.media_type in _EMBEDDED_IMAGE_TYPES:
            data = base64.b64encode(item.data).decode()
            return (
                f'<img src="data:{item.media_type};base64,{data}" alt="{_escape_text(item.name)}">'
            )
        case ImagePart():
            return _render_item(LabeledItem(f"Image: {item.name}"))
    assert_never(item)


def _escape_text(text: str) -> str:
    return escape(strip_control_characters(text))
