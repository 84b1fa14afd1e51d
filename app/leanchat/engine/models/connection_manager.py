"""The configured connections: their API keys and their clients."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leanchat.core.errors import AuthenticationError, LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.key_value_store import KeyValueStore
from leanchat.core.model import Model
from leanchat.core.parts import JsonObject
from leanchat.core.request import ModelRequest
from leanchat.engine.settings_service import SettingsService
from leanchat.providers.endpoints import get_base_url, get_display_name, needs_key
from leanchat.providers.local import LocalModelManager
from leanchat.system.keychain import Keychain, normalize_api_key

if TYPE_CHECKING:
    import httpx

    from leanchat.providers.client import ProviderClient
    from leanchat.providers.options import ConnectionOptions


@dataclass(frozen=True)
class _CachedClient:
    options: ConnectionOptions
    key: str | None = field(repr=False)
    client: ProviderClient


class ConnectionManager:
    """Provides the `ProviderClient` of a connection, with the key from its configured source."""

    def __init__(
        self,
        settings: SettingsService,
        keychain: Keychain,
        key_values: KeyValueStore,
        local_models: LocalModelManager,
    ) -> None:
        self._settings = settings
        self._keychain = keychain
        self._key_values = key_values
        self._local_models = local_models
        self._http_client: httpx.AsyncClient | None = None
        self._cached_clients: dict[str, _CachedClient] = {}

    @property
    def http_client(self) -> httpx.AsyncClient:
        from leanchat.system.http import create_http_client

        self._http_client = self._http_client or create_http_client()
        return self._http_client

    def get_options(self, name: str) -> ConnectionOptions:
        connections = self._settings.value.connections
        if name in connections:
            return connections[name]
        if connections:
            message = TranslatableString(
                "No connection is named “{name}”; there is {known}.",
                name=name,
                known=", ".join(connections),
            )
        else:
            message = TranslatableString(
                "No connection is named “{name}”; add it under Settings → Connections, or in "
                "settings.toml.",
                name=name,
            )
        raise LeanchatError(message, remedy="model")

    async def open_connection(
        self, name: str, options: ConnectionOptions | None = None, key: str | None = None
    ) -> ProviderClient:
        """Return the client of `name`. `options` and `key` override the saved values."""
        options = options or self.get_options(name)
        key = normalize_api_key(key or "") or await self.get_key(name, options)
        if not key and options.key_env:
            raise AuthenticationError(
                TranslatableString(
                    "“{name}” needs a key, but the variable {variable} is not set.",
                    name=get_display_name(name, options),
                    variable=options.key_env,
                )
            )
        if not key and needs_key(options):
            raise AuthenticationError(
                TranslatableString(
                    "“{name}” needs a key, but none is saved for {origin}.",
                    name=get_display_name(name, options),
                    origin=get_key_origin(options),
                )
            )
        return self._get_client(name, options, key)

    @contextlib.asynccontextmanager
    async def connect_to_model(self, model: Model) -> AsyncIterator[ProviderClient]:
        """Yield the client that serves `model`. For a built-in model, start its server first."""
        options = self.get_options(model.connection)
        if options.builtin:
            async with self._local_models.serve_model(model.id, model.window_tokens) as (url, key):
                server_options = options.model_copy(update={"base_url": url})
                yield self._get_client(model.connection, server_options, key)
        else:
            yield await self.open_connection(model.connection)

    async def encode_request(self, request: ModelRequest) -> JsonObject:
        """Return the HTTP body of `request`, without accessing the keychain."""
        name = request.model.connection
        options = self.get_options(name)
        cached = self._cached_clients.get(name)
        key = cached.key if cached and cached.options == options else None
        return await asyncio.to_thread(self._get_client(name, options, key).encode_request, request)

    async def get_key(self, name: str, options: ConnectionOptions) -> str | None:
        if options.key_env:
            return normalize_api_key(os.environ.get(options.key_env, "")) or None
        # A server that needs no key must work without a keychain, and without its unlock prompt.
        if needs_key(options) or await self._key_values.get(f"has-key/{name}"):
            return await self._keychain.get_secret(f"connection/{name}", get_key_origin(options))
        return None

    async def save_key(self, name: str, options: ConnectionOptions, key: str) -> bool:
        """Save `key`. Return False if there is no keychain, so that it is kept only in memory."""
        await self._key_values.set(f"has-key/{name}", True)
        return await self._keychain.set_secret(
            f"connection/{name}", get_key_origin(options), normalize_api_key(key)
        )

    async def delete_key(self, name: str) -> None:
        if await self._key_values.get(f"has-key/{name}"):
            await self._keychain.delete_secret(f"connection/{name}")
            await self._key_values.set(f"has-key/{name}", None)

    async def close(self) -> None:
        if self._http_client:
            await self._http_client.aclose()

    def _get_client(self, name: str, options: ConnectionOptions, key: str | None) -> ProviderClient:
        """Reuse the client while `options` and `key` are unchanged: it caches server limits."""
        from leanchat.providers.client import ProviderClient

        cached = self._cached_clients.get(name)
        if cached is None or (cached.options, cached.key) != (options, key):
            client = ProviderClient(name, options, key, self.http_client)
            cached = self._cached_clients[name] = _CachedClient(options, key, client)
        return cached.client


def get_key_origin(options: ConnectionOptions) -> str:
    """Return the only origin to which the connection's key may be sent."""
    from leanchat.system.http import get_origin

    return get_origin(get_base_url(options))
