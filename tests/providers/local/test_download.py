"""Downloading a catalog model from a local mock of huggingface.co."""

import asyncio
import hashlib
import random
import re
import shutil
from types import SimpleNamespace

import pytest

from leanchat.core.errors import LeanchatError
from leanchat.providers.local import LocalModel, LocalModelManager, download
from leanchat.system.directories import AppDirectories
from tests.support.web_server import start_web_server

MB = 1 << 20
DATA = random.Random(0).randbytes(3 * MB + 5)
MODEL = LocalModel(
    "tiny", "Tiny", len(DATA), 4096, 0, source="a/b.gguf", sha256=hashlib.sha256(DATA).hexdigest()
)


@pytest.fixture
def hub(monkeypatch):
    """A configurable server that redirects to the file, as huggingface.co does."""
    hub = SimpleNamespace(
        data=DATA, supports_ranges=True, end_offset=None, hangs=False, status=0, offsets=[]
    )
    hub.max_response_bytes, hub.errors = len(DATA) * 3, []

    def handle_request(request):
        if hub.errors:
            return request.send_body("Error", *hub.errors.pop(0))
        if hub.status:
            return request.send_body("Sign in", hub.status)
        if request.path == "/a/b.gguf":
            return request.send_body(status=302, headers={"location": "/storage"})
        offset = int(re.search(r"\d+", request.headers["range"])[0]) if hub.supports_ranges else 0
        hub.offsets.append(offset)
        request.start_response(
            206 if hub.supports_ranges else 200, {"content-length": len(hub.data) - offset}
        )
        request.wfile.write(hub.data[offset : hub.end_offset][: hub.max_response_bytes])
        return hub.hangs and request.has_client_disconnected(60)

    with start_web_server(handle_request) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        yield hub


@pytest.fixture(autouse=True)
def retry_delays(monkeypatch):
    """Record the delays between attempts, and skip them."""
    delays = []

    async def record_delay(delay_s):
        delays.append(delay_s)

    patched_asyncio = SimpleNamespace(sleep=record_delay, to_thread=asyncio.to_thread)
    monkeypatch.setattr(download, "asyncio", patched_asyncio)
    return delays


@pytest.fixture
def manager():
    return LocalModelManager(AppDirectories.from_environment(), catalog=[MODEL])


async def test_download_reports_progress_and_can_be_deleted(hub, manager, home):
    progress = []
    await manager.download_model(
        "tiny",
        lambda downloaded_bytes, total_bytes: progress.append((downloaded_bytes, total_bytes)),
    )
    assert progress == [
        (downloaded_bytes, len(DATA)) for downloaded_bytes in (0, MB, 2 * MB, 3 * MB, len(DATA))
    ]
    assert (home / "models" / "tiny.gguf").read_bytes() == DATA
    assert manager.list_installed_models() == [MODEL]
    await manager.delete_model("tiny")
    assert manager.list_installed_models() == []


@pytest.mark.parametrize("supports_ranges", [True, False])
async def test_canceled_download_resumes_at_its_offset(hub, manager, supports_ranges):
    hub.end_offset, hub.hangs, has_started = MB + 9, True, asyncio.Event()
    task = asyncio.create_task(
        manager.download_model(
            "tiny", lambda downloaded_bytes, total_bytes: downloaded_bytes and has_started.set()
        )
    )
    await has_started.wait()
    with pytest.raises(LeanchatError, match="already being downloaded"):
        await manager.download_model("tiny")
    task.cancel()
    await asyncio.wait([task])
    assert (manager.list_installed_models(), manager.get_downloaded_bytes("tiny")) == ([], MB)
    hub.end_offset, hub.hangs, hub.supports_ranges = None, False, supports_ranges
    await manager.download_model("tiny")
    assert hub.offsets == [0, MB if supports_ranges else 0]
    assert (manager.list_installed_models(), manager.get_downloaded_bytes("tiny")) == ([MODEL], 0)


async def test_partial_file_survives_truncation_an_error_status_and_a_captive_portal(hub, manager):
    hub.end_offset = 2 * MB
    for hub.status, expected_message in [
        (0, "Can't download"),
        (403, "answered 403"),
        (200, "something else"),
    ]:
        with pytest.raises(LeanchatError, match=expected_message):
            await manager.download_model("tiny")
        assert manager.get_downloaded_bytes("tiny") == 2 * MB
    await manager.delete_model("tiny")
    assert manager.get_downloaded_bytes("tiny") == 0


@pytest.mark.parametrize("data", [DATA[::-1], DATA * 3], ids=["altered", "too long"])
async def test_file_with_the_wrong_checksum_is_deleted(hub, manager, data):
    hub.data = data
    with pytest.raises(LeanchatError, match="not the publisher's file"):
        await manager.download_model("tiny")
    assert (manager.list_installed_models(), manager.get_downloaded_bytes("tiny")) == ([], 0)


async def test_insufficient_disk_space_is_reported_before_any_request(hub, manager, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=MB))
    with pytest.raises(LeanchatError, match=r"needs 0\.1 GB more free disk space"):
        await manager.download_model("tiny")
    assert hub.offsets == []


async def test_download_resumes_after_each_dropped_connection(hub, manager, home):
    hub.max_response_bytes = 300_000
    await manager.download_model("tiny")
    assert hub.offsets == list(range(0, len(DATA), 300_000))
    assert (home / "models" / "tiny.gguf").read_bytes() == DATA


async def test_download_waits_for_the_delay_that_the_server_requests(hub, manager, retry_delays):
    rate_limit = {"ratelimit": '"resolvers";r=0;t=280'}
    hub.errors = [(429, {"retry-after": "30"}), (429, rate_limit), (503, {})]
    await manager.download_model("tiny")
    assert (retry_delays, manager.list_installed_models()) == ([30, 280, 4], [MODEL])


@pytest.mark.parametrize("supports_ranges", [True, False])
async def test_download_fails_after_consecutive_attempts_without_progress(
    hub, manager, retry_delays, supports_ranges
):
    hub.end_offset, hub.supports_ranges = MB + 9, supports_ranges
    with pytest.raises(LeanchatError, match="Can't download"):
        await manager.download_model("tiny")
    assert retry_delays == [1, 2, 4, 8, 16, 32]
    assert manager.get_downloaded_bytes("tiny") == MB + 9


@pytest.mark.parametrize("error", [(404, {}), (429, {"retry-after": "3600"})])
async def test_download_reports_a_permanent_error_without_retrying(
    hub, manager, retry_delays, error
):
    hub.errors = [error]
    with pytest.raises(LeanchatError, match=f"answered {error[0]}"):
        await manager.download_model("tiny")
    assert retry_delays == []
