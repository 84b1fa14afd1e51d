"""Stores secrets in the system keychain, or in memory if there is none; never in a file."""

import asyncio
import contextlib
import hashlib
import json
import sys
import threading
import unicodedata
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from leanchat.core.errors import LeanchatError, Remedy
from leanchat.core.i18n import TranslatableString
from leanchat.system.directories import AppDirectories
from leanchat.system.logs import register_log_secret

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

T = TypeVar("T")

UNLOCK_TIMEOUT_S = 45.0
"""How long the user has to answer the system's unlock prompt."""

# Windows stores at most 2,560 bytes of UTF-16 per entry. OAuth tokens are longer, so they are split
# into chunks.
MAX_ENTRY_CHARACTERS = 1200 if sys.platform == "win32" else sys.maxsize


class KeychainError(LeanchatError):
    """The keychain is locked, denied access or timed out."""

    remedy: Remedy = "connection"


class KeychainUnavailableError(KeychainError):
    """The system has no secure keychain backend."""


class _StoredSecret(NamedTuple):
    origin: str
    secret: str


def normalize_api_key(text: str) -> str:
    """Remove whitespace, invisible characters, quotes and a "Bearer" prefix from a pasted key."""
    visible_text = "".join(
        char for char in text if char.isspace() or unicodedata.category(char)[0] != "C"
    )
    tokens = visible_text.strip().strip("\"'`“”‘’").split()
    if len(tokens) > 1 and tokens[0].lower() == "bearer":
        del tokens[0]
    return "".join(tokens)


class Keychain:
    """Stores each secret under a name, bound to the origin that it may be sent to.

    Each name is read from the backend at most once per process, so a denied unlock prompt does not
    reappear in a loop.
    """

    def __init__(self, directories: AppDirectories, *, timeout_s: float = UNLOCK_TIMEOUT_S) -> None:
        self.error_message = ""
        """The error of the last operation; empty if it succeeded."""
        # Each profile has its own connections, so it also has its own service name.
        profile_hash = hashlib.sha256(bytes(directories.config)).hexdigest()[:8]
        self._service = f"Leanchat {profile_hash}"
        self._timeout_s = timeout_s
        self._cache: dict[str, _StoredSecret | None] = {}
        self._reads: dict[str, Future[_StoredSecret | None]] = {}
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._job_lock = threading.Lock()

    async def check_availability(self) -> None:
        """Set `error_message` if there is no keychain. Reads no entry, so no prompt appears."""
        if not self.error_message:
            with contextlib.suppress(KeychainError):
                await self._wait_for_job(self._submit_job(lambda store: None))

    async def get_secret(self, name: str, origin: str) -> str | None:
        """Return the secret `name` if it was stored for `origin`, otherwise None.

        Raises `KeychainError` if a keychain exists but stays locked.
        """
        if name not in self._cache:
            if name not in self._reads:
                self._reads[name] = self._submit_job(lambda store: store.read_secret(name))
            try:
                self._cache.setdefault(name, await self._wait_for_job(self._reads[name]))
            except KeychainUnavailableError:
                self._cache.setdefault(name, None)
        stored = self._cache[name]
        if stored is None or stored.origin != origin:
            return None
        register_log_secret(stored.secret)
        return stored.secret

    async def set_secret(self, name: str, origin: str, secret: str) -> bool:
        """Store `secret`. Return False, and set `error_message`, if it is only held in memory."""
        register_log_secret(secret)
        stored = self._cache[name] = _StoredSecret(origin, secret)
        try:
            await self._wait_for_job(
                self._submit_job(lambda store: store.write_secret(name, stored))
            )
        except KeychainError:
            return False
        return True

    async def delete_secret(self, name: str) -> None:
        """Delete the secret `name`. A failure sets `error_message` and does not raise."""
        self._cache[name] = None
        with contextlib.suppress(KeychainError):
            await self._wait_for_job(self._submit_job(lambda store: store.delete_secret(name)))

    def _submit_job(self, operation: "Callable[[_KeyringStore], T]") -> Future[T]:
        job: Future[T] = Future()
        # A caller's timeout must not cancel the job, because the next caller reuses its result.
        job.set_running_or_notify_cancel()

        def run_job() -> None:
            try:
                job.set_result(operation(_KeyringStore(self._service)))
            except Exception as error:  # noqa: BLE001 (each backend raises different types)
                job.set_exception(_map_error(error))

        def run_oldest_job() -> None:
            with self._job_lock:
                self._jobs.get()()

        self._jobs.put(run_job)
        # A daemon thread, because an unanswered unlock prompt would otherwise block the exit.
        threading.Thread(target=run_oldest_job, name="keychain", daemon=True).start()
        return job

    async def _wait_for_job(self, job: Future[T]) -> T:
        try:
            result = await asyncio.wait_for(asyncio.wrap_future(job), self._timeout_s)
        except TimeoutError:
            self.error_message = TranslatableString(
                "The system's keychain did not answer: unlock it and try again, "
                "or put the key in an environment variable."
            )
            raise KeychainError(self.error_message) from None
        except KeychainError as error:
            self.error_message = error.message
            raise
        self.error_message = ""
        return result


def _map_error(error: Exception) -> KeychainError:
    from keyring.errors import InitError, NoKeyringError

    if isinstance(error, NoKeyringError | InitError):
        return KeychainUnavailableError(
            TranslatableString(
                "This system has no keychain, so a pasted key is kept only until Leanchat "
                "quits; to keep it for good, put it in an environment variable."
            )
        )
    return KeychainError(
        TranslatableString(
            "The system's keychain is locked or refused access: unlock it and restart "
            "Leanchat, paste the key again for this launch, or put it in an environment "
            "variable."
        ),
        details=type(error).__name__,
    )


class _KeyringStore:
    """Reads and writes entries through the `keyring` backend. Every call may block."""

    def __init__(self, service: str) -> None:
        import keyring
        from keyring.errors import NoKeyringError

        self._service = service
        self._backend: KeyringBackend = keyring.get_keyring()
        # Backends with a priority below 1 discard secrets or write them to a plaintext file.
        if self._backend.priority < 1:
            raise NoKeyringError

    def read_secret(self, name: str) -> _StoredSecret | None:
        try:
            return _StoredSecret(*json.loads("".join(self._read_chunks(name))))
        except (ValueError, TypeError):
            return None  # Missing, or written by another program and bound to no origin.

    def write_secret(self, name: str, stored: _StoredSecret) -> None:
        text = json.dumps(stored)
        if len(text) % MAX_ENTRY_CHARACTERS == 0:
            text += " "  # A chunk shorter than the maximum marks the end.
        if sys.maxsize > MAX_ENTRY_CHARACTERS:
            self.delete_secret(name)  # A longer previous value may have more chunks.
        for index, start in enumerate(range(0, len(text), MAX_ENTRY_CHARACTERS)):
            chunk = text[start : start + MAX_ENTRY_CHARACTERS]
            self._backend.set_password(self._service, _get_chunk_name(name, index), chunk)

    def delete_secret(self, name: str) -> None:
        for index in range(len(self._read_chunks(name))):
            self._backend.delete_password(self._service, _get_chunk_name(name, index))

    def _read_chunks(self, name: str) -> list[str]:
        chunks: list[str] = []
        while chunk := self._backend.get_password(
            self._service, _get_chunk_name(name, len(chunks))
        ):
            chunks.append(chunk)
            if len(chunk) < MAX_ENTRY_CHARACTERS:
                break
        return chunks


def _get_chunk_name(name: str, index: int) -> str:
    return f"{name} (part {index + 1})" if index else name
