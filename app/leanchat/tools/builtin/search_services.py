"""Clients for Brave Search, Tavily and SearXNG."""

import asyncio
import contextlib
import html
import json
import re
from typing import Any, assert_never

import httpx

from leanchat.core.errors import LeanchatError
from leanchat.system.http import create_http_client
from leanchat.tools.builtin.downloader import DOWNLOAD_TIMEOUT_S, read_body, translate_http_errors
from leanchat.tools.builtin.search_key_store import SERVICE_ORIGINS
from leanchat.tools.definition import ToolOutput
from leanchat.tools.options import SearchService, ToolOptions
from leanchat.tools.result_details import SearchResultsRecord

MAX_RESULT_COUNT = 8
MAX_SNIPPET_LENGTH = 500
RETRY_DELAYS_S = (1.1, 2.2)
"""For HTTP 429. Brave's smallest plan allows one query a second, and models search in parallel."""

_SERVICE_NAMES = {"brave": "Brave Search", "tavily": "Tavily", "searxng": "SearXNG"}


async def search_web(query: str, options: ToolOptions, api_key: str) -> ToolOutput:
    service = options.search_service
    name = _SERVICE_NAMES[service]
    if service in SERVICE_ORIGINS and not api_key:
        raise LeanchatError(f"{name} needs a key, which the user can add in the settings.")
    async with create_http_client() as client:
        with translate_http_errors(name):
            request = _build_request(client, query, options, api_key)
            response, body = await _send_with_retry(client, request, service)
    if not response.is_success:
        raise LeanchatError(_format_status_error(service, response.status_code, body))
    try:
        return _parse_response(json.loads(body), service)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise LeanchatError(f"{name} answered with something other than results.") from error


def _build_request(
    client: httpx.AsyncClient, query: str, options: ToolOptions, api_key: str
) -> httpx.Request:
    headers = {"Accept": "application/json", "Accept-Encoding": "gzip"}
    match options.search_service:
        case "brave":
            return client.build_request(
                "GET",
                f"{SERVICE_ORIGINS['brave']}/res/v1/web/search",
                params={"q": query, "count": MAX_RESULT_COUNT, "text_decorations": False},
                headers=headers | {"X-Subscription-Token": api_key},
            )
        case "tavily":
            return client.build_request(
                "POST",
                f"{SERVICE_ORIGINS['tavily']}/search",
                json={"query": query, "max_results": MAX_RESULT_COUNT},
                headers=headers | {"Authorization": f"Bearer {api_key}"},
            )
        case "searxng":
            url = options.search_url.strip().partition("?")[0].rstrip("/").removesuffix("/search")
            if not url.lower().startswith(("http://", "https://")):
                raise LeanchatError("SearXNG needs its http or https address in the settings.")
            params = {"q": query, "format": "json"}
            return client.build_request("GET", f"{url}/search", params=params, headers=headers)
        case _:
            assert_never(options.search_service)


async def _send_with_retry(
    client: httpx.AsyncClient, request: httpx.Request, service: SearchService
) -> tuple[httpx.Response, bytes]:
    # SearXNG's 429 comes from its bot limiter, which would reject a retry too.
    delays_s = [] if service == "searxng" else list(RETRY_DELAYS_S)
    async with asyncio.timeout(DOWNLOAD_TIMEOUT_S):
        while True:
            async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                body = await read_body(response, _SERVICE_NAMES[service])
            if response.status_code != 429 or not delays_s:
                return response, body
            await asyncio.sleep(delays_s.pop(0))


def _parse_response(payload: Any, service: SearchService) -> ToolOutput:
    hits = (payload.get("web") or {}).get("results") if service == "brave" else payload["results"]
    hits = (hits or [])[:MAX_RESULT_COUNT]
    text = "\n\n".join(_format_hit(hit, service) for hit in hits)
    engine_errors = ", ".join(
        f"{engine} ({reason})" for engine, reason in payload.get("unresponsive_engines") or ()
    )[:MAX_SNIPPET_LENGTH]
    if engine_errors and not hits:
        raise LeanchatError(
            f"{_SERVICE_NAMES[service]} returned no results, and these of its engines failed: "
            f"{engine_errors}. Matching pages may exist."
        )
    if engine_errors:
        text += f"\n\n[The results may be incomplete. These engines failed: {engine_errors}.]"
    # Only these URLs can be fetched without approval: a snippet may echo a URL from the query.
    record = SearchResultsRecord(" ".join(str(hit["url"]) for hit in hits))
    return ToolOutput(text or "No results.", details=[record])


def _format_hit(hit: Any, service: SearchService) -> str:
    title = hit.get("title") or ""
    snippet = hit.get("description") or hit.get("content") or ""
    if service == "brave":
        title, snippet = (
            html.unescape(re.sub("</?strong>", "", text)) for text in (title, snippet)
        )
    lines = title, hit["url"], snippet[:MAX_SNIPPET_LENGTH]
    return "\n".join(" ".join(line.split()) for line in lines if line)


def _format_status_error(service: SearchService, status_code: int, body: bytes) -> str:
    name = _SERVICE_NAMES[service]
    if service == "searxng" and status_code == 403:
        return f"{name} refuses to answer in JSON: add json to search.formats in its settings.yml."
    if service == "searxng" and status_code == 429:
        return (
            f"{name} answered with HTTP 429. Its bot limiter refuses API clients: set "
            "server.limiter to false in its settings.yml, or add this computer's address to "
            "botdetection.ip_lists.pass_ip in its limiter.toml."
        )
    if service == "searxng" and status_code == 401:
        return f"{name} answered with HTTP 401: search_url needs a valid user name and password."
    if status_code in (401, 403) or b"SUBSCRIPTION_TOKEN_INVALID" in body:
        return f"{name} refused the key, which the user can change in the settings."
    if status_code in (402, 429, 432, 433):
        return f"{name} takes no more searches for now: its rate or quota is used up."
    return f"{name} answered with the error {status_code}."
