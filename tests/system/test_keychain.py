import asyncio
import json
import threading

import keyring.core
import keyring.errors
import pytest

from leanchat.system import keychain as keychain_module
from leanchat.system.directories import AppDirectories
from leanchat.system.keychain import Keychain, KeychainError, normalize_api_key

ORIGIN = "https://api.service.test"
KEY = "sk-test-0123456789"


def create_keychain(**options):
    """Return a `Keychain` with an empty cache, as after a restart."""
    return Keychain(AppDirectories.from_environment(), **options)


class FakeKeyringBackend:
    priority = 5

    def __init__(self):
        self.entries = {}

    def get_password(self, service, name):
        return self.entries.get(name)

    def set_password(self, service, name, text):
        self.entries[name] = text

    def delete_password(self, service, name):
        del self.entries[name]


@pytest.fixture
def backend(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend := FakeKeyringBackend())
    return backend


async def test_secret_persists_in_secret_service_and_in_no_file(secret_service, home):
    assert await create_keychain().set_secret("work", ORIGIN, KEY)
    assert await create_keychain().get_secret("work", ORIGIN) == KEY
    assert [json.loads(entry) for entry in secret_service.list_secrets()] == [[ORIGIN, KEY]]
    assert list(home.rglob("*")) == []
    assert (
        await Keychain(AppDirectories.from_home(home / "other")).get_secret("work", ORIGIN) is None
    )
    await create_keychain().delete_secret("work")
    assert secret_service.list_secrets() == []


async def test_secret_is_not_returned_for_another_origin(secret_service):
    keychain = create_keychain()
    await keychain.set_secret("work", ORIGIN, KEY)
    for other_origin in ("https://other.test", "http://api.service.test", f"{ORIGIN}:8443"):
        assert await keychain.get_secret("work", other_origin) is None
        assert await create_keychain().get_secret("work", other_origin) is None
    assert await keychain.get_secret("work", ORIGIN) == KEY


async def test_locked_keychain_raises_and_new_secret_is_held_in_memory(secret_service):
    await create_keychain().set_secret("work", ORIGIN, KEY)
    secret_service.lock_collection()
    keychain = create_keychain()
    with pytest.raises(KeychainError, match=r"locked.*environment variable"):
        await keychain.get_secret("work", ORIGIN)
    assert not await keychain.set_secret("work", ORIGIN, "pasted-again")
    assert await keychain.get_secret("work", ORIGIN) == "pasted-again"


async def test_secret_is_held_in_memory_without_keychain(home):
    keychain = create_keychain()
    assert await keychain.get_secret("work", ORIGIN) is None
    assert not await keychain.set_secret("work", ORIGIN, KEY)
    assert "no keychain" in keychain.error_message
    assert await keychain.get_secret("work", ORIGIN) == KEY
    assert list(home.rglob("*")) == []


async def test_plaintext_backend_is_not_used(backend):
    backend.priority = 0.5
    assert not await create_keychain().set_secret("work", ORIGIN, KEY)
    assert backend.entries == {}


async def test_backend_that_times_out_then_denies_is_read_once(backend):
    prompt_answered, read_names = threading.Event(), []

    def block_then_deny(service, name):
        read_names.append(name)
        prompt_answered.wait()
        raise keyring.errors.KeyringLocked

    backend.get_password = block_then_deny
    keychain = create_keychain(timeout_s=0.01)
    with pytest.raises(KeychainError, match="did not answer"):
        await keychain.get_secret("work", ORIGIN)
    prompt_answered.set()
    while "refused access" not in keychain.error_message:
        with pytest.raises(KeychainError):
            await keychain.get_secret("work", ORIGIN)
    assert read_names == ["work"]


async def test_concurrent_writes_are_applied_in_order(backend):
    keychain = create_keychain()
    await asyncio.gather(
        *(keychain.set_secret("work", ORIGIN, f"key-{index}") for index in range(30))
    )
    assert await create_keychain().get_secret("work", ORIGIN) == "key-29"


async def test_secret_over_entry_limit_is_split_into_chunks(backend, monkeypatch):
    monkeypatch.setattr(keychain_module, "MAX_ENTRY_CHARACTERS", 40)
    for length in range(100, 0, -1):
        await create_keychain().set_secret("token", ORIGIN, "k" * length)
        assert await create_keychain().get_secret("token", ORIGIN) == "k" * length
        assert max(map(len, backend.entries.values())) <= 40
    await create_keychain().delete_secret("token")
    assert backend.entries == {}


@pytest.mark.parametrize(
    "pasted",
    [
        f" {KEY}\n\u200b",
        f"\ufeff{KEY}\r\n",
        f'"{KEY}"',
        f"“{KEY}”\u00a0",
        f"Bearer {KEY}",
        f"{KEY[:9]}\n  {KEY[9:]}",
    ],
)
def test_pasted_api_key_is_normalized(pasted):
    assert normalize_api_key(pasted) == KEY
