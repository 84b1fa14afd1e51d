import logging

import pytest

from leanchat.system.directories import AppDirectories
from leanchat.system.keychain import Keychain
from leanchat.system.logs import configure_logging


@pytest.fixture
def log_file(monkeypatch):
    monkeypatch.setenv("WORK_API_KEY", "sk-from-the-environment\n")
    monkeypatch.setattr(logging.root, "handlers", [])
    directories = AppDirectories.from_environment()
    directories.create_directories()
    configure_logging(directories)
    yield directories.logs / "leanchat.log"
    for handler in logging.root.handlers:
        handler.close()


async def test_secrets_are_redacted_from_log_records_and_tracebacks(log_file):
    await Keychain(AppDirectories.from_environment()).set_secret(
        "work", "https://service.test", "sk-from-a-paste"
    )
    assert not log_file.exists()
    logging.error("sent %s", "sk-from-the-environment", exc_info=ValueError("sk-from-a-paste"))
    assert "sk-from" not in log_file.read_text()
    assert "ValueError: [hidden]" in log_file.read_text()
