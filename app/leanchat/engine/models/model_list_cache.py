"""The stored model list of each connection, so that showing models needs no network request."""

from __future__ import annotations

import asyncio
import dataclasses
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct, ValidationError, convert, field, to_builtins
from msgspec.structs import replace

from leanchat.core.key_value_store import KeyValueStore
from leanchat.providers.endpoints import get_api, get_base_url
from leanchat.providers.model_catalog import ListedModel

if TYPE_CHECKING:
    from leanchat.providers.options import ConnectionOptions

_KEY_PREFIX = "offer/"


class CachedModelList(Struct, frozen=True):
    """What one server last reported about its models."""

    server_id: str = field(name="server")
    """The API format and base URL. The list is ignored once those of the connection differ."""
    models: dict[str, ListedModel] = field(default_factory=dict)
    listed_at: float = 0.0
    described_at: dict[str, float] = field(default_factory=dict, name="asked_at")
    """When each model was last queried individually, which returns more detail than the list."""


class ModelListCache:
    """A write-through cache of `CachedModelList` records, by connection name."""

    def __init__(self, key_values: KeyValueStore) -> None:
        self._key_values = key_values
        self._lists: dict[str, CachedModelList | None] = {}

    async def get_list(self, name: str, options: ConnectionOptions) -> CachedModelList:
        """Return the cached list of the server that `options` names, or an empty one."""
        if name not in self._lists:
            record = await self._key_values.get(_KEY_PREFIX + name)
            loaded = await asyncio.to_thread(_parse_list, record) if record else None
            self._lists.setdefault(name, loaded)
        cached, server_id = self._lists[name], _get_server_id(options)
        return cached if cached and cached.server_id == server_id else CachedModelList(server_id)

    async def store_list(
        self, name: str, options: ConnectionOptions, models: Iterable[ListedModel]
    ) -> None:
        previous = (await self.get_list(name, options)).models
        by_id = {model.id: _keep_loaded_window(model, previous.get(model.id)) for model in models}
        await self._save_list(name, CachedModelList(_get_server_id(options), by_id, time.time()))

    async def store_description(
        self, name: str, options: ConnectionOptions, model_id: str, listed: ListedModel | None
    ) -> None:
        """Record a query for `model_id`. `listed` is None if the server did not describe it."""
        cached = await self.get_list(name, options)
        models = cached.models | ({model_id: listed} if listed else {})
        described_at = cached.described_at | {model_id: time.time()}
        await self._save_list(name, replace(cached, models=models, described_at=described_at))

    async def delete_list(self, name: str) -> None:
        self._lists[name] = None
        await self._key_values.set(_KEY_PREFIX + name, None)

    async def _save_list(self, name: str, model_list: CachedModelList) -> None:
        self._lists[name] = model_list
        record = await asyncio.to_thread(to_builtins, model_list)
        await self._key_values.set(_KEY_PREFIX + name, record)


def _get_server_id(options: ConnectionOptions) -> str:
    return "builtin" if options.builtin else f"{get_api(options)} {get_base_url(options)}"


def _keep_loaded_window(model: ListedModel, previous: ListedModel | None) -> ListedModel:
    """Give an unloaded model the window that it had when it was last described."""
    if model.needs_loading and previous and previous.window_tokens:
        return dataclasses.replace(model, window_tokens=previous.window_tokens)
    return model


def _parse_list(record: object) -> CachedModelList | None:
    try:
        return convert(record, CachedModelList)
    except ValidationError:
        return None  # Another version wrote it. The list is fetched again.
