"""`leanchat ask` asks before a request that is expected to exceed the spending cap."""

import os
import subprocess

import pytest

from tests.support.cli_runner import COMMAND, run_cli


@pytest.fixture(autouse=True)
def set_low_cap(fake, home):
    fake.write_settings(home, extra_toml="spending_cap = 0.01")


def test_without_a_terminal_nothing_is_sent_even_with_yes(fake):
    process = run_cli("ask", "--yes", "Hello", status=1)

    assert fake.requests == []
    assert "Your spending cap is $0.01" in process.stderr
    assert "raise `spending_cap`" in process.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("input_bytes", "request_count"), [(b"y\n", 1), (b"n\n", 0)])
def test_terminal_is_asked_before_the_first_request(input_bytes, request_count, fake):
    import pty

    controller, terminal = pty.openpty()
    command = [*COMMAND, "ask", "Hello"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal):
        os.close(terminal)
        output = b""
        while b"[n] no" not in output:
            output += os.read(controller, 4096)
        early_request_count = len(fake.requests)
        os.write(controller, input_bytes)
    os.close(controller)

    assert b"expected to cost" in output
    assert (early_request_count, len(fake.requests)) == (0, request_count)
