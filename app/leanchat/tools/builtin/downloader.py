"""Downloads a URL that a model chose. Private addresses are rejected, also after a redirect."""

import asyncio
import contextlib
import ipaddress
import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass

import httpx

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.system.http import (
    DEFAULT_TIMEOUT,
    create_http_client,
    find_proxy_url,
    format_error_reason,
    get_ssl_context,
    is_certificate_error,
)

MAX_DOWNLOAD_BYTES = 50_000_000
DOWNLOAD_TIMEOUT_S = 20
MAX_REDIRECTS = 10

_FALLBACK_DELAY_S = 4
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Leanchat)",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip",
}
_LOCAL_DOMAIN_SUFFIXES = (".local", ".localhost", ".internal", ".lan", ".home.arpa")
_NAT64_NETWORK = ipaddress.ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Download:
    """A successful response. `url` is the one after any redirects."""

    url: httpx.URL
    media_type: str
    charset: str | None
    data: bytes


async def resolve_host(host: str) -> list[str]:
    entries = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in entries))


def create_download_client(is_proxied: bool) -> httpx.AsyncClient:
    """The caller selects the proxy: `NO_PROXY` cannot match a URL that is pinned to an address."""
    if is_proxied:
        return create_http_client(keep_alive=False)
    return httpx.AsyncClient(verify=get_ssl_context(), trust_env=False, timeout=DEFAULT_TIMEOUT)


@dataclass(frozen=True)
class Downloader:
    """Resolves and checks each host before it connects. Tests replace the two dependencies."""

    resolve_host: Callable[[str], Awaitable[list[str]]] = resolve_host
    create_client: Callable[[bool], httpx.AsyncClient] = create_download_client

    async def download_url(self, url: httpx.URL, private_hosts: Collection[str]) -> Download:
        with translate_http_errors(url.host):
            async with asyncio.timeout(DOWNLOAD_TIMEOUT_S):
                for _ in range(MAX_REDIRECTS + 1):
                    async with self._open_response(url, private_hosts) as response:
                        if response.has_redirect_location:
                            url = parse_web_url(str(url.join(response.headers["location"])))
                            continue
                        if not response.is_success:
                            status = f"{response.status_code} {response.reason_phrase}".strip()
                            raise LeanchatError(f"{url.host} answered {status}.")
                        content_type = response.headers.get("content-type", "")
                        media_type = content_type.partition(";")[0].strip().lower()
                        data = await read_body(response, url.host)
                        return Download(url, media_type, response.charset_encoding, data)
        raise LeanchatError(f"{url.host} redirects more than {MAX_REDIRECTS} times.")

    @contextlib.asynccontextmanager
    async def _open_response(
        self, url: httpx.URL, private_hosts: Collection[str]
    ) -> AsyncIterator[httpx.Response]:
        host = url.raw_host.decode()
        is_proxied = await asyncio.to_thread(find_proxy_url, url) is not None
        try:
            addresses = await self.resolve_host(host)
        except (OSError, UnicodeError) as error:
            if not is_proxied:
                raise LeanchatError(f"There is no host named {url.host}.") from error
            addresses = []  # On some networks, only the proxy can resolve names.
        reject_private_host(url, private_hosts, addresses)
        async with await asyncio.to_thread(self.create_client, is_proxied) as client:
            # Connect to a checked address, because a second DNS query could return another.
            target_urls = (
                [url] if is_proxied else [url.copy_with(host=address) for address in addresses]
            )
            async with contextlib.aclosing(
                await _send_request(client, url, target_urls)
            ) as response:
                yield response


async def _send_request(
    client: httpx.AsyncClient, url: httpx.URL, target_urls: list[httpx.URL]
) -> httpx.Response:
    """Request `url` from the first of `target_urls` that accepts a connection."""
    target_url, *fallback_urls = target_urls
    connect_timeout_s = _FALLBACK_DELAY_S if fallback_urls else None
    request = client.build_request(
        "GET",
        target_url,
        headers=_HEADERS | {"Host": url.netloc.decode()},
        extensions={"sni_hostname": url.raw_host.decode()} if target_url != url else None,
        timeout=httpx.Timeout(DOWNLOAD_TIMEOUT_S, connect=connect_timeout_s),
    )
    try:
        return await client.send(request, stream=True)
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        if not fallback_urls or is_certificate_error(error):
            raise
    return await _send_request(client, url, fallback_urls)


def reject_private_host(
    url: httpx.URL, private_hosts: Collection[str], addresses: Collection[str] = ()
) -> None:
    """Raise if the host of `url`, resolved to `addresses`, is private and not in `private_hosts`.

    Without `addresses`, the host is checked literally and is not resolved: before approval, a DNS
    query could itself leak data.
    """
    host = url.raw_host.decode()
    addresses = addresses or _parse_numeric_host(host)
    is_private = not all(map(_is_public_address, addresses)) if addresses else _is_local_name(host)
    if is_private and not _is_host_allowed(url, private_hosts):
        raise LeanchatError(
            f"{url.host} is on this computer or a private network, and the user has not "
            "listed it under Private hosts in the settings."
        )


def _parse_numeric_host(host: str) -> list[str]:
    """Return the address of a numeric `host`, also in a form such as 127.1. A name yields []."""
    try:
        entries = socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
    except (OSError, UnicodeError):
        return []
    return [str(entry[4][0]) for entry in entries]


def parse_web_url(text: str) -> httpx.URL:
    """Parse an HTTP or HTTPS URL, and drop its fragment. The default scheme is HTTPS."""
    text = text.strip()
    has_scheme = re.match(r"[A-Za-z][\w+.-]*:(?!\d)", text)
    try:
        url = httpx.URL(text if has_scheme else f"https://{text}")
        is_valid = (
            url.scheme in ("http", "https")
            and (url.port or 0) < 65_536
            and re.fullmatch(r"[\w.:-]+", url.raw_host.decode())
            and url.host
        )
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:
        raise LeanchatError(f"{text[:200]} is not an http or https address.")
    if url.userinfo:
        raise LeanchatError("An address with a user name or password in it is not fetched.")
    return url.copy_with(fragment=None)


async def read_body(response: httpx.Response, host: str) -> bytes:
    # With nested encodings the compression ratios multiply, so one chunk could exhaust memory.
    if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
        raise LeanchatError(f"{host} sent a kind of compression that was not asked for.")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_DOWNLOAD_BYTES:
            raise LeanchatError(
                f"{host} sent more than the limit of {MAX_DOWNLOAD_BYTES // 10**6} MB."
            )
    return bytes(body)


@contextlib.contextmanager
def translate_http_errors(host: str) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, httpx.TimeoutException) as error:
        raise LeanchatError(f"{host} did not finish within {DOWNLOAD_TIMEOUT_S} s.") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise create_network_error(host, error) from error


def create_network_error(host: str, error: BaseException) -> LeanchatError:
    if is_certificate_error(error):
        return LeanchatError(
            TranslatableString(
                "The certificate of {host} is not trusted: if a company network signs it, add "
                "its authority to the system's certificates or to SSL_CERT_FILE.",
                host=host,
            )
        )
    return LeanchatError(
        TranslatableString(
            "The connection to {host} failed: {reason}.",
            host=host,
            reason=format_error_reason(error),
        )
    )


def _is_local_name(host: str) -> bool:
    host = host.rstrip(".")
    return "." not in host or host.endswith(_LOCAL_DOMAIN_SUFFIXES)


def _is_public_address(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        # These IPv6 forms embed an IPv4 address, and are routed to it.
        translated = (
            ipaddress.IPv4Address(int(address) % 2**32) if address in _NAT64_NETWORK else None
        )
        if embedded := address.ipv4_mapped or address.sixtofour or translated:
            address = embedded
        elif address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


def _is_host_allowed(url: httpx.URL, private_hosts: Collection[str]) -> bool:
    """An entry of `private_hosts` is `host:port`, or `host` for every port."""
    entries = {entry.strip().lower().rpartition("://")[2].rstrip("/") for entry in private_hosts}
    host = f"[{url.host}]" if ":" in url.host else url.host
    port = url.port or (443 if url.scheme == "https" else 80)
    return not entries.isdisjoint({url.host, host, f"{host}:{port}"})
