"""The warning about a server that truncates the prompt."""

import pytest

from tests.support.cli_runner import run_cli
from tests.support.sample_notes import generate_text


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_suspected_truncation_is_reported_on_stderr(flags, fake, home):
    fake.write_settings(home, "compatible")
    fake.token_scale = 0.2

    process = run_cli("ask", generate_text(8000), *flags)

    assert process.stderr.count("may have dropped part of this chat") == 1
    assert "context_window" in process.stderr
