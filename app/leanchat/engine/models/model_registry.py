"""The models of all connections, and their capabilities."""

from __future__ import annotations

import asyncio
import contextlib
import time
from dataclasses import replace
from typing import TYPE_CHECKING, TypedDict, Unpack

from leanchat.core.errors import LeanchatError
from leanchat.core.events import DataChanged
from leanchat.core.i18n import TranslatableString
from leanchat.core.key_value_store import KeyValueStore
from leanchat.core.model import Model
from leanchat.core.parts import JsonObject
from leanchat.engine.event_bus import EventBus
from leanchat.engine.models.connection_manager import ConnectionManager, get_key_origin
from leanchat.engine.models.model_list_cache import ModelListCache
from leanchat.engine.settings_service import SettingsService
from leanchat.providers.local import LocalModelManager
from leanchat.providers.local.catalog import LocalModel
from leanchat.providers.model_catalog import (
    ON_OFF_EFFORTS,
    LearnedCapabilities,
    ListedModel,
    resolve_model,
)

if TYPE_CHECKING:
    from leanchat.providers.client import ProbeResult
    from leanchat.providers.options import ConnectionOptions

MODEL_LIST_LIFETIME_S = 24 * 3600
DESCRIBE_TIMEOUT_S = 5
"""How long a run waits for the server to describe its model."""
_LEARNED_KEY_PREFIX = "learnt/"


class CapabilityChanges(TypedDict, total=False):
    """The fields of `LearnedCapabilities` that `learn_capabilities` can set."""

    window_tokens: int
    native_clearing: bool
    tools: bool
    binds_reasoning: bool
    omits_reasoning_tag: bool


class ModelRegistry:
    """Resolves model references, which have the form connection/model, to `Model` objects."""

    def __init__(
        self,
        settings: SettingsService,
        connections: ConnectionManager,
        key_values: KeyValueStore,
        local_models: LocalModelManager,
        event_bus: EventBus,
    ) -> None:
        self._settings = settings
        self._connections = connections
        self._key_values = key_values
        self._local_models = local_models
        self._event_bus = event_bus
        self._list_cache = ModelListCache(key_values)

    async def list_models(self) -> list[Model]:
        """Return the cached models and those named in the settings, without a network request."""
        learned_records = await self._key_values.get_by_prefix(_LEARNED_KEY_PREFIX)
        models: list[Model] = []
        for name, options in self._settings.value.connections.items():
            # An invalid base URL is reported when the connection is used.
            with contextlib.suppress(LeanchatError):
                models += await self._list_connection_models(name, options, learned_records)
        return models

    async def refresh_models(self, name: str | None = None) -> None:
        """Fetch the list of the connection `name`, or all stale lists while ignoring errors."""
        if name is None:
            await asyncio.gather(*map(self._refresh_if_stale, self._settings.value.connections))
            return
        options = self._connections.get_options(name)
        if not options.builtin:
            client = await self._connections.open_connection(name)
            await self._list_cache.store_list(name, options, await client.list_models())
        self._emit_change()

    async def describe_model(self, ref: str, *, query_server: bool = False) -> Model:
        """Resolve `ref`, even if it is in no list. `query_server` refreshes a stale description."""
        name, model_id = split_model_ref(ref)
        options = self._connections.get_options(name)
        if query_server and not options.builtin:
            # An unreachable server is reported by the request that follows.
            with contextlib.suppress(LeanchatError, TimeoutError):
                await self._describe_if_stale(name, options, model_id)
        listed = await self._get_listed_model(name, model_id)
        learned = _parse_learned(await self._key_values.get(_get_learned_key(name, model_id)))
        return await asyncio.to_thread(
            resolve_model, name, options, model_id, listed, learned, time.time()
        )

    async def get_learned(self, ref: str) -> LearnedCapabilities | None:
        """Return what errors have shown about the model, unless that record has expired."""
        name, model_id = split_model_ref(ref)
        learned = _parse_learned(await self._key_values.get(_get_learned_key(name, model_id)))
        if learned and learned.is_valid(await self._get_listed_model(name, model_id), time.time()):
            return learned
        return None

    async def learn_capabilities(self, model: Model, **changes: Unpack[CapabilityChanges]) -> None:
        """Store `changes`, which override the server's description and the model table."""
        listed = await self._get_listed_model(model.connection, model.id)
        learned = replace(
            await self.get_learned(model.ref) or LearnedCapabilities(),
            **changes,
            learned_at=time.time(),
            server_window_tokens=listed.window_tokens if listed else None,
        )
        await self._key_values.set(_LEARNED_KEY_PREFIX + model.ref, learned.build_record())
        self._emit_change()

    async def delete_learned(self, ref: str) -> None:
        await self._key_values.set(_LEARNED_KEY_PREFIX + ref, None)
        self._emit_change()

    async def probe_connection(
        self, name: str, options: ConnectionOptions, key: str | None = None
    ) -> ProbeResult:
        """Test `options` before they are saved. If `key` is None, use the saved key."""
        client = await self._connections.open_connection(name, options, key)
        return await client.probe_connection()

    async def save_connection(
        self,
        name: str,
        options: ConnectionOptions,
        key: str | None = None,
        probe: ProbeResult | None = None,
    ) -> bool:
        """Save a connection. Return False if there is no keychain to store `key` in."""
        get_key_origin(options)  # Raises for an invalid base URL, before anything is saved.
        await self._settings.update_values({("connections", name): options})
        is_key_stored = await self._connections.save_key(name, options, key) if key else True
        if probe:
            await self._list_cache.store_list(name, options, probe.models)
        self._emit_change()
        return is_key_stored

    async def remove_connection(self, name: str) -> None:
        """Remove the connection, its key, its cached data and the settings that refer to it."""
        settings, ref_prefix = self._settings.value, f"{name}/"
        changes: dict[tuple[str, ...], object] = {("connections", name): None}
        if (settings.model or "").startswith(ref_prefix):
            changes[("model",)] = None
        favorites = [ref for ref in settings.favourites if not ref.startswith(ref_prefix)]
        if len(favorites) < len(settings.favourites):
            changes[("favourites",)] = favorites
        await self._settings.update_values(changes)
        await self._connections.delete_key(name)
        await self._list_cache.delete_list(name)
        for key in await self._key_values.get_by_prefix(_LEARNED_KEY_PREFIX + ref_prefix):
            await self._key_values.set(key, None)
        self._emit_change()

    async def has_key(self, name: str) -> bool:
        return bool(await self._connections.get_key(name, self._connections.get_options(name)))

    def _emit_change(self) -> None:
        self._event_bus.emit_event(DataChanged("models"))

    async def _list_connection_models(
        self, name: str, options: ConnectionOptions, learned_records: dict[str, JsonObject]
    ) -> list[Model]:
        settings, ref_prefix = self._settings.value, f"{name}/"
        configured_ids = list(options.models) + [
            ref.removeprefix(ref_prefix)
            for ref in (settings.model or "", *settings.favourites)
            if ref.startswith(ref_prefix)
        ]
        if options.builtin:
            listed = await asyncio.to_thread(self._list_local_models, configured_ids)
        else:
            listed = (await self._list_cache.get_list(name, options)).models

        def resolve_id(model_id: str) -> Model:
            learned = _parse_learned(learned_records.get(_get_learned_key(name, model_id)))
            return resolve_model(
                name, options, model_id, listed.get(model_id), learned, time.time()
            )

        model_ids = dict.fromkeys([*listed, *configured_ids])
        return await asyncio.to_thread(lambda: [resolve_id(model_id) for model_id in model_ids])

    def _list_local_models(self, configured_ids: list[str]) -> dict[str, ListedModel]:
        """Return the installed models, and those of `configured_ids` that are readable files."""
        local_models = self._local_models
        listed = {
            model.id: _convert_local_model(model) for model in local_models.list_installed_models()
        }
        catalog_ids = {model.id for model in local_models.get_catalog()}
        for path in configured_ids:
            if path not in listed and path not in catalog_ids:
                with contextlib.suppress(LeanchatError):
                    listed[path] = _convert_local_model(local_models.describe_model(path))
        return listed

    async def _get_listed_model(self, name: str, model_id: str) -> ListedModel | None:
        options = self._connections.get_options(name)
        if options.builtin:
            local_model = await asyncio.to_thread(self._local_models.describe_model, model_id)
            return _convert_local_model(local_model)
        return (await self._list_cache.get_list(name, options)).models.get(model_id)

    async def _refresh_if_stale(self, name: str) -> None:
        with contextlib.suppress(LeanchatError):
            options = self._connections.get_options(name)
            if _is_stale(options, (await self._list_cache.get_list(name, options)).listed_at):
                await self.refresh_models(name)

    async def _describe_if_stale(
        self, name: str, options: ConnectionOptions, model_id: str
    ) -> None:
        cached = await self._list_cache.get_list(name, options)
        if not _is_stale(options, cached.described_at.get(model_id, 0.0)):
            return
        client = await self._connections.open_connection(name)
        async with asyncio.timeout(DESCRIBE_TIMEOUT_S):
            listed = await client.describe_model(model_id)
        overrides = options.get_model_options(model_id)
        if listed and listed.needs_loading and not overrides.context_window:
            # If the default window does not fit in memory, the smaller one in `listed` may.
            with contextlib.suppress(LeanchatError):
                await client.load_model(model_id)
                listed = await client.describe_model(model_id)
        await self._list_cache.store_description(name, options, model_id, listed)
        if listed and listed != cached.models.get(model_id):
            self._emit_change()


def split_model_ref(ref: str) -> tuple[str, str]:
    """Return the connection name and the model ID."""
    name, _, model_id = (part.strip() for part in ref.partition("/"))
    if not name or not model_id:
        message = TranslatableString("Write the model as connection/model, not “{ref}”.", ref=ref)
        raise LeanchatError(message, remedy="model")
    return name, model_id


def _is_stale(options: ConnectionOptions, fetched_at: float) -> bool:
    """A self-hosted server is always queried, since a restart can change its model or window."""
    is_self_hosted = get_key_origin(options).startswith("http://")
    return is_self_hosted or time.time() - fetched_at > MODEL_LIST_LIFETIME_S


def _get_learned_key(name: str, model_id: str) -> str:
    return f"{_LEARNED_KEY_PREFIX}{name}/{model_id}"


def _parse_learned(record: JsonObject | None) -> LearnedCapabilities | None:
    return LearnedCapabilities.parse_record(record) if record else None


def _convert_local_model(model: LocalModel) -> ListedModel:
    return ListedModel(
        model.id,
        model.name,
        model.window_tokens,
        tools=model.tools,
        efforts=ON_OFF_EFFORTS if model.optional_reasoning else None,
        local=True,
    )
