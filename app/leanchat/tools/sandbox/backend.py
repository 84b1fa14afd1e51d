"""The contract of the programs that enforce a `SandboxLayout`."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from leanchat.tools.sandbox.layout import SandboxLayout


@dataclass(frozen=True)
class Launcher:
    """How to start a program in the sandbox."""

    arguments: Sequence[str]
    """Precede those of the program."""
    variables: Mapping[str, str]
    """Added to the program's environment."""
    descriptors: Sequence[int] = ()
    """The file descriptors that the launcher inherits."""


class SandboxBackend(Protocol):
    """The sandbox of one chat. Its constructor and methods block, and raise `OSError`."""

    def __init__(self, temporary_directory: Path) -> None: ...

    def open_launcher(
        self, layout: SandboxLayout, working_directory: Path
    ) -> AbstractContextManager[Launcher]:
        """Prepare one command. Exit the context after the launcher has exited or been killed."""

    def close(self) -> None: ...
