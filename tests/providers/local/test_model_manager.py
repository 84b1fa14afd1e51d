"""The catalog, GGUF metadata and server lifecycle of the built-in models."""

import asyncio
import contextlib
import re
import struct
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import gguf
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.core.errors import LeanchatError
from leanchat.providers.local import LocalModelManager
from leanchat.system.directories import AppDirectories
from leanchat.system.http import create_http_client


@pytest.fixture
def manager(loop):
    manager = LocalModelManager(AppDirectories.from_environment())
    yield manager
    loop.run_until_complete(manager.close())


@pytest.fixture
def list_servers():
    """A function that returns the running server processes that this test started."""
    existing_processes = set(psutil.Process().children())
    return lambda: list(set(psutil.Process().children()) - existing_processes)


def write_gguf_header(path, template="{{ messages }}"):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(131_072)
    writer.add_token_list(["a", "한"])
    writer.add_token_scores([0.5, 0.25])
    writer.add_chat_template(template)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return str(path)


@pytest.mark.parametrize(
    ("gigabytes", "expected"),
    [(2, "qwen3-1.7b"), (7.6, "gemma-4-e2b"), (16, "gemma-4-e4b"), (32, "gemma-4-26b")],
)
def test_recommended_model_depends_on_total_memory(manager, monkeypatch, gigabytes, expected):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))
    assert manager.recommend_model().id == expected


def test_catalog_models_are_pinned_and_documented(manager):
    manual = (Path(__file__).parents[3] / "docs" / "local-models.md").read_text("utf-8")
    for model in manager.get_catalog():
        assert re.fullmatch(r"[^/]+/[^/]+/resolve/[0-9a-f]{40}/[^/]+\.gguf", model.source)
        assert re.fullmatch("[0-9a-f]{64}", model.sha256)
        row = f"{model.size_bytes / 1e9:.1f} GB | {model.memory_bytes / 1e9:.0f} GB"
        assert f"| `{model.id}` | {row} | {model.window_tokens:,} |" in manual


async def test_external_file_is_described_and_never_deleted(manager, tmp_path):
    model = manager.describe_model(write_gguf_header(tmp_path / "내 모델.GGUF"))
    assert (model.name, model.window_tokens, model.tools) == ("내 모델", 16_384, False)
    assert manager.describe_model(write_gguf_header(tmp_path / "b.gguf", "{{ tools }}")).tools
    await manager.delete_model(model.id)
    assert Path(model.id).exists()


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (None, "Can't read the model"),
        (b"", "not a language model"),
        (b"<html>Sign in</html>" * 9, "not a language model"),
        (struct.pack("<4sIQQ", b"GGUF", 3, 0, 2**60) + bytes(99), "not a language model"),
    ],
)
def test_missing_or_invalid_file_is_reported(manager, tmp_path, content, expected_message):
    if content is not None:
        (tmp_path / "m.gguf").write_bytes(content)
    with pytest.raises(LeanchatError, match=expected_message):
        manager.describe_model(str(tmp_path / "m.gguf"))


@given(offset=st.integers(0, 250), corruption=st.binary(min_size=1, max_size=8))
def test_corrupt_header_is_parsed_or_rejected_without_a_crash(tmp_path_factory, offset, corruption):
    directory = tmp_path_factory.mktemp("damaged")
    data = Path(write_gguf_header(directory / "m.gguf")).read_bytes()
    (directory / "m.gguf").write_bytes(
        data[:offset] + corruption + data[offset + len(corruption) :]
    )
    try:
        assert (
            LocalModelManager(AppDirectories.from_home(directory))
            .describe_model(f"{directory}/m.gguf")
            .window_tokens
            > 0
        )
    except LeanchatError as error:
        assert "damaged" in error.message


async def test_startup_failure_is_reported_and_leaves_no_process(manager, tmp_path, list_servers):
    for model_id, expected_message in [
        ("gemma-4-e2b", "not downloaded yet"),
        ("gpt-5", "neither a GGUF file nor one of qwen3"),
        (write_gguf_header(tmp_path / "m.gguf"), "Can't start m.gguf: the file is damaged"),
    ]:
        with pytest.raises(LeanchatError, match=expected_message):
            async with manager.serve_model(model_id, 512):
                pass
    await manager.close()
    assert list_servers() == []


async def test_real_server_listens_on_loopback_and_requires_its_key(
    manager, model_file, list_servers, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-user")
    assert manager.describe_model(str(model_file)).window_tokens == 8192
    question = {"role": "user", "content": "What is the capital of France?"}
    body = {"messages": [question], "max_tokens": 10}
    async with (
        manager.serve_model(str(model_file), 512) as (url, key),
        create_http_client() as client,
    ):
        assert (await client.post(f"{url}/chat/completions", json=body)).status_code == 401
        client.headers["authorization"] = f"Bearer {key}"
        assert "Paris" in (await client.post(f"{url}/chat/completions", json=body)).text
        assert (await client.get(f"{url}/models")).json()["data"][0]["meta"]["n_ctx"] == 512
        (server,) = list_servers()
        assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}
        assert key not in f"{server.cmdline()} {server.environ()}"
        assert "OPENAI_API_KEY" not in server.environ()


async def test_real_server_is_shared_restarted_after_a_crash_and_stopped_when_idle(
    model_file, list_servers
):
    manager = LocalModelManager(AppDirectories.from_environment(), idle_timeout_s=0.01)

    async def get_server_key():
        async with manager.serve_model(str(model_file), 512) as url_and_key:
            return url_and_key[1]

    async with manager.serve_model(str(model_file), 512) as (_, first_key):
        assert await get_server_key() == first_key
        await asyncio.sleep(0.05)
        (server,) = list_servers()
        server.kill()
        while await get_server_key() == first_key:
            await asyncio.sleep(0.01)
    while list_servers():
        await asyncio.sleep(0.01)
    await manager.close()


async def test_real_server_is_stopped_when_loading_is_canceled(manager, model_file, list_servers):
    loading = asyncio.ensure_future(manager.serve_model(str(model_file), 512).__aenter__())
    while not list_servers():
        await asyncio.sleep(0)
    loading.cancel()
    while list_servers():
        await asyncio.sleep(0.01)
    assert loading.cancelled()


def test_real_server_exits_when_the_app_is_killed(model_file):
    script = (
        "import sys; from leanchat.providers.local.server import ModelServer\n"
        "server = ModelServer(sys.argv[1], 512); server.load_model()\n"
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, model_file], **pipes) as process:
        process.stdout.readline()
        (server,) = psutil.Process(process.pid).children()
        process.kill()
    deadline = time.monotonic() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while server.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_relative_path_resolves_in_the_models_directory_first(manager, home, tmp_path, monkeypatch):
    (home / "models").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    expected = write_gguf_header(home / "models" / "a.gguf")
    write_gguf_header(tmp_path / "a.gguf")
    write_gguf_header(tmp_path / "b.gguf")
    assert manager.get_runnable_path("a.gguf") == Path(expected)
    assert manager.get_runnable_path("b.gguf") == tmp_path / "b.gguf"
    with pytest.raises(LeanchatError, match=re.escape(str(home / "models" / "c.gguf"))):
        manager.describe_model("c.gguf")
