"""Discovers the model servers that are running on this computer."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

import httpx

from leanchat.core.i18n import TranslatableString
from leanchat.core.model import ApiFormat
from leanchat.providers.endpoints import load_presets
from leanchat.providers.options import ConnectionOptions

DEFAULT_PORTS = (11434, 1234, 8080, 8000)
"""The default ports of Ollama, LM Studio, llama.cpp and vLLM."""
PROBE_TIMEOUT_S = 3.0
MAX_RESPONSE_BYTES = 4_000_000

_PRESET_OWNERS = ("llamacpp", "vllm")
"""The values of `owned_by` in a model list that are also preset ids."""


@dataclass(frozen=True)
class DiscoveredModel:
    """A model that a discovered server lists."""

    id: str
    is_loaded: bool = False


@dataclass(frozen=True)
class DiscoveredServer:
    """A running server, with the options for a connection to it."""

    name: str
    options: ConnectionOptions
    models: tuple[DiscoveredModel, ...]
    """Loaded models come first."""


_GetJson = Callable[[str], Awaitable[Any]]
_PresetIdAndModels = tuple[str | None, list[DiscoveredModel]]


async def discover_servers(
    client: httpx.AsyncClient, ports: Iterable[int] | None = None
) -> list[DiscoveredServer]:
    """Probe `ports` on 127.0.0.1, without a key. A port that fails is skipped."""
    unique_ports = dict.fromkeys(_get_default_ports() if ports is None else ports)
    servers = await asyncio.gather(*(_probe_port(client, port) for port in unique_ports))
    return [server for server in servers if server]


def _get_default_ports() -> Iterable[int]:
    if (variable := os.environ.get("LEANCHAT_DISCOVERY_PORTS")) is None:
        return DEFAULT_PORTS
    values = variable.replace(",", " ").split()
    return [int(value) for value in values if value.isdecimal() and 0 < int(value) < 65536]


async def _probe_port(client: httpx.AsyncClient, port: int) -> DiscoveredServer | None:
    origin = f"http://127.0.0.1:{port}"

    async def get_json(path: str) -> Any:
        body = bytearray()
        async with client.stream("GET", origin + path, follow_redirects=False) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    raise ValueError(f"the response to {path} exceeds {MAX_RESPONSE_BYTES} bytes")
        return json.loads(body)

    for probe in (_probe_ollama, _probe_lm_studio, _probe_compatible):
        try:
            async with asyncio.timeout(PROBE_TIMEOUT_S):
                preset_id, models = await probe(get_json)
        except (httpx.HTTPError, TimeoutError):
            return None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue  # A different program listens on the port, and may send anything.
        api: ApiFormat = "ollama" if preset_id == "ollama" else "compatible"
        base_url = origin if api == "ollama" else f"{origin}/v1"
        name = load_presets()[preset_id].title if preset_id else TranslatableString("Local server")
        models.sort(key=lambda model: not model.is_loaded)
        options = ConnectionOptions(api=api, preset=preset_id, base_url=base_url)
        return DiscoveredServer(name, options, tuple(models))
    return None


async def _probe_ollama(get_json: _GetJson) -> _PresetIdAndModels:
    loaded_names = {row["name"] for row in (await get_json("/api/ps"))["models"]}
    names = [row["name"] for row in (await get_json("/api/tags"))["models"]]
    return "ollama", [_parse_model(name, is_loaded=name in loaded_names) for name in names]


async def _probe_lm_studio(get_json: _GetJson) -> _PresetIdAndModels:
    models = []
    for row in (await get_json("/api/v1/models"))["models"]:
        if row["type"] == "llm":
            loaded_models = [
                _parse_model(instance["id"], is_loaded=True) for instance in row["loaded_instances"]
            ]
            models += loaded_models or [_parse_model(row["key"], is_loaded=False)]
    return "lmstudio", models


async def _probe_compatible(get_json: _GetJson) -> _PresetIdAndModels:
    response = await get_json("/v1/models")
    if response["object"] != "list":
        raise ValueError('`object` must be "list"')
    models, preset_id = [], None
    for row in response["data"]:
        window_tokens = row.get("max_model_len") or (row.get("meta") or {}).get("n_ctx")
        models.append(_parse_model(row["id"], is_loaded=bool(window_tokens)))
        if row.get("owned_by") in _PRESET_OWNERS:
            preset_id = row["owned_by"]
    return preset_id, models


def _parse_model(model_id: object, *, is_loaded: bool) -> DiscoveredModel:
    if not isinstance(model_id, str):
        raise TypeError(f"`model_id` must be a string, got {type(model_id).__name__}")
    return DiscoveredModel(model_id, is_loaded)
