"""`leanchat doctor`."""

import json
import string

import pytest

from tests.support.cli_runner import run_cli
from tests.support.secret_samples import create_token
from tests.support.settings_file import write_settings
from tests.support.web_server import start_web_server

PASSWORD = create_token(16, string.ascii_lowercase)


def list_failures(output):
    return [line for line in output.splitlines() if line.startswith("FAIL")]


def test_valid_configuration_passes(fake, home):
    fake.write_settings(home, "anthropic", "gemini")
    output = run_cli("doctor").stdout
    assert all(name in output for name in ("Settings", "Keychain", "gemini", "Database"))
    assert fake.requests == []


def test_each_failure_is_reported_without_the_key(fake, home):
    fake.write_settings(home, "openai", extra_toml='[tools]\nfolders = ["no-such-folder"]')
    servers = {"mcpServers": {"ghost": {"command": "no-such-program"}}}
    (home / "mcp.json").write_text(json.dumps(servers))
    key, fake.key = fake.key, "another"

    output = run_cli("doctor", status=1).stdout

    connection_line, directory_line, server_line = list_failures(output)
    assert "key" in connection_line
    assert "no-such-folder" in directory_line
    assert "no-such-program" in server_line
    assert key not in output


def test_invalid_settings_and_a_damaged_store_are_reported_and_not_modified(home):
    (home / "settings.toml").write_text("model = ")
    assert "settings.toml" in list_failures(run_cli("doctor", status=1).stdout)[0]

    (home / "chats.db").write_bytes(damaged := b"not a database" * 999)
    assert "damaged" in list_failures(run_cli("doctor", status=1).stdout)[-1]
    assert (home / "chats.db").read_bytes() == damaged


@pytest.mark.parametrize("http_status", [200, 403])
def test_doctor_hides_the_password_and_key_in_base_url(home, http_status):
    def send_response(request):
        body = f'{{"data": [{{"id": "m"}}], "error": {{"message": "Rejected {PASSWORD}"}}}}'
        request.send_body(body, http_status, {"content-type": "application/json"})

    with start_web_server(send_response) as origin:
        base_url = origin.replace("://", f"://user:{PASSWORD}@") + f"/v1?api-key={PASSWORD}"
        write_settings(home, "m", {"gateway": {"api": "compatible", "base_url": base_url}})
        output = run_cli("doctor", status=int(http_status != 200)).stdout
    assert PASSWORD not in output
    assert "[hidden]" in output
