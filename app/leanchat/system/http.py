"""The HTTP client. It uses the system's certificates and proxies, and follows no redirects."""

import contextlib
import functools
import ipaddress
import os
import re
import ssl
import urllib.request
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import cast

import httpx

from leanchat.core.i18n import TranslatableString
from leanchat.system.http_transport import IsolatedPoolTransport

DEFAULT_TIMEOUT = httpx.Timeout(60, connect=15)

_PROXY_SCHEMES = {"": "http", "socks": "socks5"}


class NetworkConfigError(httpx.ConnectError):
    """The system's proxy or certificate setting is invalid. `args[0]` is the user-facing reason."""


def create_http_client(*, keep_alive: bool = True) -> httpx.AsyncClient:
    transport = IsolatedPoolTransport(functools.partial(_create_pool, keep_alive), get_origin)
    return httpx.AsyncClient(
        transport=transport, trust_env=False, follow_redirects=False, timeout=DEFAULT_TIMEOUT
    )


def get_ssl_context() -> ssl.SSLContext:
    """Return a context that trusts the system store and `SSL_CERT_FILE`. The first call blocks."""
    return _create_ssl_context(os.environ.get("SSL_CERT_FILE"))


@functools.cache
def _create_ssl_context(extra_file: str | None) -> ssl.SSLContext:
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if extra_file:
        try:
            context.load_verify_locations(extra_file)
        except OSError as error:
            raise NetworkConfigError(
                TranslatableString(
                    "SSL_CERT_FILE names {file}, which is not a readable certificate file",
                    file=extra_file,
                )
            ) from error
    return context


def iter_causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error`, then each exception in its `__cause__` or `__context__` chain."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def is_certificate_error(error: BaseException) -> bool:
    return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in iter_causes(error))


def format_error_reason(error: BaseException) -> str:
    """Return a library error's text, at most 300 characters and without a final period."""
    if isinstance(error, NetworkConfigError):
        return cast(str, error.args[0])
    return str(error)[:300].rstrip(".") or type(error).__name__


def get_origin(url: str | httpx.URL) -> str:
    """Return the lowercase scheme, host and non-default port: `https://example.com:8443`."""
    parsed = httpx.URL(url)
    # Parsed twice, because httpx drops a default port only if the scheme is lowercase.
    return str(httpx.URL(f"{parsed.scheme}://{parsed.netloc.decode('ascii')}".lower()))


def is_loopback(url: str | httpx.URL) -> bool:
    """Return whether the host of `url` is a loopback address or name, without a DNS lookup."""
    host = httpx.URL(url).host.removesuffix(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    # Users paste 0.0.0.0 from a server's startup output, and it connects to the local host.
    return address.is_loopback or address.is_unspecified


def find_proxy_url(url: str | httpx.URL) -> str | None:
    """Return the proxy that the environment or the system configures for `url`. May block."""
    parsed = httpx.URL(url)
    if is_loopback(parsed):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(parsed.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(parsed.netloc.decode("ascii")):
        return None
    if any(
        _matches_no_proxy(parsed, entry) for entry in re.split(r"[,;\s]+", proxies.get("no", ""))
    ):
        return None
    scheme, _, address = proxy.strip().rpartition("://")
    # GNOME uses the scheme socks://, which httpx does not accept.
    return f"{_PROXY_SCHEMES.get(scheme.lower(), scheme.lower())}://{address}"


def _matches_no_proxy(url: httpx.URL, entry: str) -> bool:
    """Match the `NO_PROXY` forms that urllib lacks: CIDR ranges, IPv6 addresses and wildcards."""
    with contextlib.suppress(ValueError):
        network = ipaddress.ip_network(re.sub(r"[][]", "", entry), strict=False)
        return ipaddress.ip_address(url.host) in network
    host = url.raw_host.decode().removesuffix(".")
    port = url.port or (443 if url.scheme == "https" else 80)
    pattern = entry.lower().replace("[", "[[]")
    return any(fnmatchcase(name, pattern) for name in (host, f"{host}:{port}"))


def _create_pool(keep_alive: bool, url: httpx.URL) -> httpx.AsyncHTTPTransport:
    """Create a connection pool for `url`. Called on first use, so creating a client is cheap."""
    # llama.cpp drops a connection that is reused directly after a stream. A new loopback connection
    # is cheap, so those are never reused.
    is_reusable = keep_alive and not is_loopback(url)
    limits = httpx.Limits(max_keepalive_connections=int(is_reusable), keepalive_expiry=30)
    ssl_context = (
        get_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    try:
        return httpx.AsyncHTTPTransport(verify=ssl_context, limits=limits, proxy=_create_proxy(url))
    except (ValueError, httpx.InvalidURL):
        # Not chained: the cause quotes the proxy URL, which may contain a password.
        raise NetworkConfigError(
            TranslatableString(
                "the system's proxy is not an http://, https:// or socks5:// address"
            )
        ) from None


def _create_proxy(url: httpx.URL) -> httpx.Proxy | None:
    if not (proxy_url := find_proxy_url(url)):
        return None
    ssl_context = get_ssl_context() if proxy_url.startswith("https") else None
    return httpx.Proxy(proxy_url, ssl_context=ssl_context)
