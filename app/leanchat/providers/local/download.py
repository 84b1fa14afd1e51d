"""Downloads a catalog model, with resumption and checksum verification.

huggingface_hub is not used because it cannot pause or resume, and ignores the system's
certificates.
"""

import asyncio
import hashlib
import os
import shutil
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import BinaryIO

import httpx
from filelock import FileLock, Timeout

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.providers.error_mapping import parse_retry_delay_s
from leanchat.providers.local.catalog import LocalModel
from leanchat.system.http import create_http_client, format_error_reason

ProgressCallback = Callable[[int, int], object]
"""Called with `downloaded_bytes` and `total_bytes`."""

MAX_RETRIES = 6
"""Consecutive attempts that add no bytes. An attempt that adds any resets the count."""
FIRST_RETRY_DELAY_S = 1.0
MAX_RETRY_DELAY_S = 600
"""A longer delay requested by the server is reported as an error instead."""

_CHUNK_BYTES = 1 << 20
_RETRYABLE_STATUSES = (408, 429, 500, 502, 503, 504)


class _TruncatedResponseError(httpx.TransportError):
    """The response ended normally, but before the end of the file."""


async def download_model(
    model: LocalModel, partial_path: Path, target_path: Path, on_progress: ProgressCallback
) -> None:
    """Download to `partial_path`, verify it, and rename it to `target_path`.

    The partial file survives cancellation and every error except a checksum mismatch.
    """
    try:
        partial_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(target_path.with_suffix(".lock"), timeout=0):
            if not target_path.exists():
                with partial_path.open("ab") as file:
                    await _fetch_with_retries(model, file, on_progress)
                await _verify_checksum(model, partial_path)
                partial_path.replace(target_path)
    except Timeout as error:
        raise LeanchatError(
            TranslatableString("{model} is already being downloaded.", model=model.name)
        ) from error
    except httpx.HTTPStatusError as error:
        host, status = error.request.url.host, error.response.status_code
        reason = TranslatableString("{host} answered {status}", host=host, status=status)
        raise _create_download_error(model, reason) from error
    except _TruncatedResponseError as error:
        raise _create_download_error(
            model, TranslatableString("the connection closed early")
        ) from error
    except httpx.TimeoutException as error:
        raise _create_download_error(
            model, TranslatableString("the connection timed out")
        ) from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _create_download_error(model, format_error_reason(error)) from error
    except OSError as error:
        raise LeanchatError(
            TranslatableString(
                "Can't save {model}: {reason}.", model=model.name, reason=error.strerror
            )
        ) from error


async def _fetch_with_retries(
    model: LocalModel, file: BinaryIO, on_progress: ProgressCallback
) -> None:
    """Append the missing bytes to `file`, resuming after transient errors."""
    max_offset, retry_count, has_connected = file.tell(), 0, False
    while True:
        try:
            return await _fetch_remaining_bytes(model, file, on_progress)
        except (httpx.TransportError, httpx.HTTPStatusError) as error:
            # If the first connection fails, the computer is offline or misconfigured.
            has_connected |= not isinstance(error, httpx.ConnectError | httpx.UnsupportedProtocol)
            if file.tell() > max_offset:
                max_offset, retry_count = file.tell(), 0
            delay_s = _get_retry_delay_s(error, retry_count)
            if not has_connected or retry_count == MAX_RETRIES or delay_s is None:
                raise
        retry_count += 1
        await asyncio.sleep(delay_s)


def _get_retry_delay_s(error: httpx.HTTPError, retry_count: int) -> float | None:
    """Return the server's delay or an exponential backoff; None if `error` is not retryable."""
    delay_s: float = FIRST_RETRY_DELAY_S * 2**retry_count
    if isinstance(error, httpx.HTTPStatusError):
        if error.response.status_code not in _RETRYABLE_STATUSES:
            return None
        delay_s = max(delay_s, parse_retry_delay_s(error.response.headers) or 0)
    return delay_s if delay_s <= MAX_RETRY_DELAY_S else None


async def _fetch_remaining_bytes(
    model: LocalModel, file: BinaryIO, on_progress: ProgressCallback
) -> None:
    offset = file.tell()
    on_progress(offset, model.size_bytes)
    if offset >= model.size_bytes:
        return
    if (missing_bytes := model.size_bytes - offset - shutil.disk_usage(file.name).free) > 0:
        size = missing_bytes / 1e9 + 0.05  # In GB, rounded up when formatted.
        raise LeanchatError(
            TranslatableString(
                "{model} needs {size:.1f} GB more free disk space.", model=model.name, size=size
            )
        )
    hub_url = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    headers = {"range": f"bytes={offset}-", "accept-encoding": "identity"}
    async with (
        create_http_client() as client,
        client.stream(
            "GET", f"{hub_url}/{model.source}", headers=headers, follow_redirects=True
        ) as response,
    ):
        response.raise_for_status()
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            # A captive portal's page must not overwrite the partial file.
            if int(response.headers.get("content-length", 0)) != model.size_bytes:
                reason = TranslatableString("{host} sent something else", host=response.url.host)
                raise _create_download_error(model, reason)
            file.truncate(0)
            offset = file.seek(0)
        async with aclosing(_read_chunks(response)) as chunks:
            async for chunk in chunks:
                offset += await asyncio.to_thread(file.write, chunk)
                on_progress(offset, model.size_bytes)
                if offset > model.size_bytes:
                    break
    if offset < model.size_bytes:
        raise _TruncatedResponseError(f"received {offset} of {model.size_bytes} bytes")


async def _read_chunks(response: httpx.Response) -> AsyncGenerator[bytearray]:
    """Like `aiter_bytes(_CHUNK_BYTES)`, but yield the incomplete chunk before a transport error."""
    buffer = bytearray()
    try:
        async for data in response.aiter_bytes():
            buffer += data
            while len(buffer) >= _CHUNK_BYTES:
                yield buffer[:_CHUNK_BYTES]
                del buffer[:_CHUNK_BYTES]
    except httpx.TransportError:
        yield buffer
        raise
    yield buffer


async def _verify_checksum(model: LocalModel, partial_path: Path) -> None:
    digest = hashlib.sha256()
    with partial_path.open("r+b") as file:
        # One thread call per chunk, so that cancellation does not wait for the whole file.
        while chunk := await asyncio.to_thread(file.read, 16 * _CHUNK_BYTES):
            await asyncio.to_thread(digest.update, chunk)
        await asyncio.to_thread(os.fsync, file.fileno())
    if digest.hexdigest() != model.sha256:
        partial_path.unlink()
        raise LeanchatError(
            TranslatableString(
                "The download of {model} was not the publisher's file, and was discarded.",
                model=model.name,
            ),
            remedy="retry",
        )


def _create_download_error(model: LocalModel, reason: str) -> LeanchatError:
    return LeanchatError(
        TranslatableString("Can't download {model}: {reason}.", model=model.name, reason=reason),
        remedy="retry",
    )
