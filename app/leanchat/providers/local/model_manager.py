"""Lists, downloads, deletes and serves the built-in models."""

import asyncio
import contextlib
import importlib.util
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.providers.local.catalog import LocalModel, load_catalog
from leanchat.providers.local.gguf_header import describe_model_file
from leanchat.providers.local.server_pool import ServerPool
from leanchat.system.directories import AppDirectories

if TYPE_CHECKING:
    from leanchat.providers.local.download import ProgressCallback

IDLE_TIMEOUT_S = 300.0


class LocalModelManager:
    """Manages the built-in models. The synchronous methods briefly block on disk access.

    A `model_id` is a name from the catalog or the path of a GGUF file. A relative path is resolved
    in the models directory, or else in the working directory.
    """

    def __init__(
        self,
        directories: AppDirectories,
        *,
        catalog: Sequence[LocalModel] = (),
        idle_timeout_s: float = IDLE_TIMEOUT_S,
    ) -> None:
        self._directory = directories.models
        self._catalog = tuple(catalog)
        self._pool = ServerPool(idle_timeout_s)

    @property
    def is_available(self) -> bool:
        """False on the platforms for which llama.cpp is not packaged."""
        return importlib.util.find_spec("xllamacpp") is not None

    def get_catalog(self) -> tuple[LocalModel, ...]:
        return self._catalog or load_catalog()

    def fits_in_memory(self, model: LocalModel) -> bool:
        import psutil

        # The reported total excludes memory that the firmware and the kernel reserve.
        return psutil.virtual_memory().total >= 0.9 * model.memory_bytes

    def recommend_model(self) -> LocalModel:
        """Return the largest catalog model that fits in memory, or else the smallest."""
        catalog = self.get_catalog()
        return next(filter(self.fits_in_memory, reversed(catalog)), catalog[0])

    def list_installed_models(self) -> list[LocalModel]:
        """Return the downloaded catalog models, then the other files in the models directory."""
        models = [model for model in self.get_catalog() if self._get_path(model.id).exists()]
        catalog_paths = {self._get_path(model.id) for model in models}
        for path in sorted(self._directory.glob("*.[gG][gG][uU][fF]")):
            if path not in catalog_paths:
                with contextlib.suppress(LeanchatError):
                    models.append(self.describe_model(str(path)))
        return models

    def describe_model(self, model_id: str) -> LocalModel:
        """Return the catalog entry or the file's metadata. Raise `LeanchatError` if neither."""
        if catalog_model := self._find_in_catalog(model_id):
            return catalog_model
        path = self._get_path(model_id)
        if path.suffix.lower() != ".gguf" and not path.exists():
            names = ", ".join(model.id for model in self.get_catalog())
            raise LeanchatError(
                TranslatableString(
                    "“{model}” is neither a GGUF file nor one of {names}.",
                    model=model_id,
                    names=names,
                ),
                remedy="model",
            )
        return describe_model_file(model_id, path)

    def count_model_files(self, model_ids: Iterable[str]) -> int:
        """Return the number of distinct existing files that `model_ids` refer to."""
        return sum(map(os.path.isfile, {self._get_path(model_id) for model_id in model_ids}))

    def get_downloaded_bytes(self, model_id: str) -> int:
        """Return the size of the model's partial download, or 0 if there is none."""
        partial_path = self._get_partial_path(model_id)
        return partial_path.stat().st_size if partial_path.exists() else 0

    async def download_model(
        self, model_id: str, on_progress: "ProgressCallback" = lambda offset, size: None
    ) -> None:
        """Download a catalog model. Cancel the task to pause, and call this again to resume."""
        from leanchat.providers.local.download import download_model

        if not (model := self._find_in_catalog(model_id)):
            raise LeanchatError(
                TranslatableString(
                    "“{model}” is not a model that Leanchat can download.", model=model_id
                )
            )
        await download_model(
            model, self._get_partial_path(model_id), self._get_path(model_id), on_progress
        )

    async def delete_model(self, model_id: str) -> None:
        """Stop the model's servers, and delete its file if that is in the models directory."""
        path = self._get_path(model_id)
        await self._pool.stop_servers(path)
        if path.parent == self._directory:
            try:
                for file_path in (path, self._get_partial_path(model_id)):
                    await asyncio.to_thread(file_path.unlink, missing_ok=True)
            except OSError as error:
                raise LeanchatError(
                    TranslatableString(
                        "Can't delete {path}: {reason}.", path=path, reason=error.strerror
                    )
                ) from error

    @contextlib.asynccontextmanager
    async def serve_model(
        self, model_id: str, window_tokens: int
    ) -> AsyncIterator[tuple[str, str]]:
        """Yield the base URL and key of an OpenAI-compatible server that runs during the block."""
        path = await asyncio.to_thread(self.get_runnable_path, model_id)
        async with self._pool.acquire_server(path, window_tokens) as (base_url, key):
            yield base_url, key

    async def close(self) -> None:
        await self._pool.stop_servers()

    def get_runnable_path(self, model_id: str) -> Path:
        """Return the model's file. Raise `LeanchatError` if it or llama.cpp is missing."""
        if not self.is_available:
            raise LeanchatError(
                TranslatableString("The built-in model does not run on this kind of computer."),
                remedy="model",
            )
        model, path = self.describe_model(model_id), self._get_path(model_id)
        if not path.exists():
            raise LeanchatError(
                TranslatableString(
                    "{model} is not downloaded yet: get it under Built-in models in Settings.",
                    model=model.name,
                ),
                remedy="model",
            )
        return path

    def _find_in_catalog(self, model_id: str) -> LocalModel | None:
        catalog_id = model_id.strip().lower()
        return next((model for model in self.get_catalog() if model.id == catalog_id), None)

    def _get_path(self, model_id: str) -> Path:
        if catalog_model := self._find_in_catalog(model_id):
            return self._directory / f"{catalog_model.id}.gguf"
        # The functions of `os.path` do not raise for an unknown user or an invalid name.
        path = Path(os.path.expanduser(model_id))  # noqa: PTH111
        candidates = (self._directory / path, path.absolute())
        return next(filter(os.path.exists, candidates), candidates[0])

    def _get_partial_path(self, model_id: str) -> Path:
        path = self._get_path(model_id)
        return path.with_name(f"{path.name}.partial")
