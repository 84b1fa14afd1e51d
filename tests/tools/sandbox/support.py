"""Helpers of the sandbox tests."""


async def run_command(harness, command, **arguments):
    """Return the result's text, whatever the command's exit code."""
    result = await harness.call_tool("run_command", command=command, **arguments)
    assert result.outcome in ("done", "failed"), result.text
    assert "can't start" not in result.text
    assert "bwrap:" not in result.text
    return result.text


async def start_command(harness, command, **arguments):
    """Start `command` in the background, and return its `command_id`."""
    return (await run_command(harness, command, background=True, **arguments)).split()[-1]


def create_file(path, content="", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(mode)
    return path
