"""The `fetch_url` tool."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING
from urllib.parse import unquote

import webencodings
from pydantic import Field

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.messages import Message
from leanchat.core.parts import ImagePart, JsonObject, TextPart
from leanchat.documents.attachments import parse_attachment
from leanchat.documents.formats import RENDERED_SUFFIXES, detect_format, get_suffix
from leanchat.documents.html import convert_html_to_markdown
from leanchat.system.cancellation import run_cancellable
from leanchat.system.worker import run_job
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments
from leanchat.tools.builtin.groups import WEB_GROUP
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput
from leanchat.tools.document_output import limit_file_images
from leanchat.tools.effects import NetworkEffect, UrlSource
from leanchat.tools.result_details import FetchedPageRecord, SearchResultsRecord, parse_details

if TYPE_CHECKING:
    import httpx

    from leanchat.tools.builtin.downloader import Download

MAX_TITLE_CHARACTERS = 200

_HEADING = re.compile(r"^#{1,6} (.+)", re.MULTILINE)
"""The converted page starts with its title, unless a heading repeats that."""


class FetchUrlArguments(ToolArguments):
    """Get the text of a web page or PDF."""

    tool_name = "fetch_url"

    url: str = Field(max_length=8000)
    whole_page: bool = False


class FetchUrlTool(BuiltInTool):
    """Downloads a URL, and returns its main text or its image."""

    definition = ToolDefinition(
        schema=FetchUrlArguments.create_tool_schema(),
        title=TranslatableString("Read web pages"),
        action_label=TranslatableString("Fetch"),
        group=WEB_GROUP,
        primary_argument="url",
        result_source="web",
    )

    def is_available(self, context: ToolContext) -> bool:
        return context.options.fetch_url

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        from leanchat.tools.builtin.downloader import Downloader, parse_web_url, reject_private_host

        parsed = FetchUrlArguments.parse_arguments(arguments)
        url = parse_web_url(parsed.url)
        reject_private_host(url, context.options.private_hosts)
        host = url.netloc.decode()
        url_source = await asyncio.to_thread(_find_url_source, url, context)

        async def execute_call() -> ToolOutput:
            download = await Downloader().download_url(url, context.options.private_hosts)
            return await run_cancellable(_convert_download, download, parsed.whole_page)

        title = TranslatableString("Fetch a page from {host}?", host=host)
        preview = ApprovalPrompt(title, str(url))
        return PreparedCall(preview, [NetworkEffect(host, url_source)], execute_call)


def _find_url_source(url: "httpx.URL", context: ToolContext) -> UrlSource:
    # The user message of a child chat is the model's text.
    history = context.parent_history if context.child_chat_id else context.history
    if _contains_url((message.text for message in history if message.role == "user"), url):
        return "user"
    return "web" if _contains_url(_iterate_web_texts(context.combined_history), url) else "model"


def _contains_url(texts: Iterable[str], url: "httpx.URL") -> bool:
    """Return whether `url` occurs in one of `texts`, and not merely as part of a longer URL."""
    path = url.raw_path.decode().removesuffix("/")
    port = f":{url.port}" if url.port else ""
    hosts = f"{re.escape(url.netloc.decode())}|{re.escape(url.host + port)}"
    pattern = re.compile(
        rf"(?:(?<=://)|(?<![A-Za-z0-9_.@/=-]))(?i:{hosts})"
        rf"(?:{re.escape(path)}|{re.escape(unquote(path))})/?"
        # Korean and Chinese text continues after a URL without a space.
        r"(?:[.,;:!?*_]*+(?:[\s\"'<>)\]`|]|\Z)|#|[^\x00-\x7f])"
    )
    return any(map(pattern.search, texts))


def _iterate_web_texts(history: Sequence[Message]) -> Iterator[str]:
    """Yield the citation URLs, fetched pages and search result URLs in `history`."""
    for message in reversed(history):
        if message.role == "assistant":
            text_parts = (part for part in message.parts if isinstance(part, TextPart))
            yield from (citation.url for part in text_parts for citation in part.citations)
        elif message.role == "tool":
            for result in message.result.flatten_results():
                if parse_details(result, FetchedPageRecord):
                    yield result.text
                elif search_results := parse_details(result, SearchResultsRecord):
                    yield search_results.urls


def _create_download_name(url: "httpx.URL") -> str:
    """Include the file name only for the formats that have no signature to detect them by."""
    has_suffix = get_suffix(url.path) in RENDERED_SUFFIXES
    return f"The file at {url.host}{url.path if has_suffix else ''}"


def _convert_download(download: "Download", is_whole_page: bool) -> ToolOutput:
    url, data = download.url, download.data
    is_html = download.media_type in ("text/html", "application/xhtml+xml") or (
        not download.media_type and data[:100].lstrip().startswith(b"<")
    )
    encoding = webencodings.lookup(download.charset or "")
    decoded_text = webencodings.decode(data, encoding)[0] if encoding else None
    name = _create_download_name(url)
    images: tuple[ImagePart, ...] = ()
    if is_html:
        page = data if decoded_text is None else decoded_text
        subject = f"The page at {url.host}"
        text = run_job(convert_html_to_markdown, page, str(url), is_whole_page, subject=subject)
    elif (
        decoded_text is not None
        and download.media_type.startswith("text/")
        and detect_format(name, data) == "text"
    ):
        text = decoded_text
    else:
        content = parse_attachment(name, data)
        if isinstance(content, ImagePart):
            return ToolOutput(f"An image of {content.width} × {content.height}", (content,))
        text, images = limit_file_images(content)
    if not text.strip():
        raise LeanchatError(f"The page at {url.host} has no text; it may need JavaScript.")
    heading = _HEADING.search(text) if is_html else None
    title = heading[1][:MAX_TITLE_CHARACTERS] if heading else ""
    return ToolOutput(text, images, details=[FetchedPageRecord(url.host, str(url), title)])
