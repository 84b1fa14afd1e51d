"""Runs one script in a Monty process, and executes the functions that it calls."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic_monty import (
    AsyncFunctionSnapshot,
    AsyncMonty,
    ExternalResult,
    MontyComplete,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    OSPolicy,
    ResourceLimits,
)

from leanchat.core.errors import LeanchatError

TIMEOUT_S = 30
"""Excludes the time that the script waits for its functions."""
MEMORY_LIMIT_BYTES = 500_000_000
MAX_SUSPENSIONS = 100_000
"""Function calls, imports and name lookups. It only ends a loop over calls that fail at once."""
MAX_OUTPUT_CHARACTERS = 1_000_000
MAX_ERROR_CHARACTERS = 4000

ScriptFunction = Callable[[tuple[Any, ...], dict[str, Any]], Awaitable[ExternalResult]]
"""Takes the positional and keyword arguments. A `LeanchatError` ends the script."""


async def run_script(
    code: str, functions: Mapping[str, ScriptFunction], write_output: Callable[[str], None]
) -> None:
    """Run `code`, or raise `LeanchatError` with its traceback. Cancellation kills the process."""
    limits = ResourceLimits(
        max_feed_duration_secs=TIMEOUT_S,
        max_memory=MEMORY_LIMIT_BYTES,
        max_suspensions=MAX_SUSPENSIONS,
    )
    os_policy = OSPolicy(timezone={"offset_seconds": time.localtime().tm_gmtoff})
    output_length = 0

    def handle_output(stream: str, text: str) -> None:
        nonlocal output_length
        write_output(text[: max(0, MAX_OUTPUT_CHARACTERS - output_length)])
        output_length += len(text)
        if output_length > MAX_OUTPUT_CHARACTERS and not output_timeout.expired():
            output_timeout.reschedule(0)  # An exception here would not end the script.

    try:
        async with (
            asyncio.timeout(None) as output_timeout,
            AsyncMonty(binary_path=_get_bundled_binary(), max_processes=1) as pool,
            pool.checkout(limits=limits, os_policy=os_policy) as session,
        ):
            # `feed_run` would make the script `await` each function. `pass` keeps the value of a
            # trailing expression, which may be huge, from being sent to this process.
            snapshot = await session.feed_start(
                f"{code}\npass",
                external_lookup={name: _create_stub(name) for name in functions},
                print_callback=handle_output,
            )
            while not isinstance(snapshot, MontyComplete):
                if (
                    isinstance(snapshot, AsyncFunctionSnapshot)
                    and not snapshot.is_os_function
                    and (function := functions.get(snapshot.function_name))
                ):
                    snapshot = await snapshot.resume(await function(snapshot.args, snapshot.kwargs))
                else:  # Resolves a function's name, and rejects any other name and all I/O.
                    snapshot = await snapshot.resume_auto()
    except MontyError as error:
        raise LeanchatError(_format_error(error, functions)) from error
    except TimeoutError:
        pass
    if output_length > MAX_OUTPUT_CHARACTERS:
        raise LeanchatError(f"A script can print at most {MAX_OUTPUT_CHARACTERS:,} characters.")


def _get_bundled_binary() -> Path | None:
    """Return None outside the frozen app, where Monty finds the binary that its wheel installed."""
    if directory := getattr(sys, "_MEIPASS", None):
        return Path(directory, "monty.exe" if sys.platform == "win32" else "monty")
    return None


def _create_stub(name: str) -> Callable[[], None]:
    """Return a value for a reference to the function `name`. Monty uses only its `__name__`."""

    def do_nothing() -> None: ...

    do_nothing.__name__ = name
    return do_nothing


def _format_error(error: MontyError, functions: Mapping[str, ScriptFunction]) -> str:
    text = (
        error.display() if isinstance(error, MontyRuntimeError | MontySyntaxError) else str(error)
    )
    if len(text) > MAX_ERROR_CHARACTERS:
        text = f"{text[: MAX_ERROR_CHARACTERS // 2]}\n…\n{text[-MAX_ERROR_CHARACTERS // 2 :]}"
    return f"{text}\n{_get_hint(error, functions)}".strip()


def _get_hint(error: MontyError, functions: Mapping[str, ScriptFunction]) -> str:
    limits_hint = (
        f"A script is limited to {TIMEOUT_S} s of computation and "
        f"{MEMORY_LIMIT_BYTES // 10**6} MB of memory."
    )
    if isinstance(error, MontyCrashedError):
        return limits_hint
    match error.exception():
        case TimeoutError() | MemoryError():
            return limits_hint
        case ImportError():
            return (
                "Only part of the standard library exists, such as json, re, csv, math, datetime, "
                "decimal, statistics, collections and itertools. Tools need no import."
            )
        case NameError() | PermissionError():
            names = ", ".join(functions)[:MAX_ERROR_CHARACTERS] or "none"
            return f"A script has no I/O of its own, and keeps no variables. Its tools: {names}."
        case TypeError() if "await" in str(error):
            return "Tools are plain functions: call them without await."
    return ""
