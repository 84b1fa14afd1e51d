"""The macOS backend: a Seatbelt profile for `sandbox-exec`. It has never been run on macOS."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from leanchat.tools.sandbox.backend import Launcher
from leanchat.tools.sandbox.layout import Access, SandboxLayout

_BASE_PROFILE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local unix-socket (subpath (param "TEMPORARY"))))
(allow network-outbound (remote unix-socket (subpath (param "TEMPORARY"))))"""
"""There is no private loopback, and the shared one has the user's servers, so TCP stays denied."""

_RULES: dict[Access, str] = {
    "hidden": "(deny file-read* file-write* (subpath {path}))",
    "read": "(allow file-read* (subpath {path})) (deny file-write* (subpath {path}))",
    "write": "(allow file-read* file-write* (subpath {path}))",
}
_PIN_RULE = "(deny file-write-unlink (literal {path}))"


class SeatbeltBackend:
    """Passes paths as parameters, so that no file name becomes part of the profile."""

    def __init__(self, temporary_directory: Path) -> None:
        self._temporary_directory = temporary_directory

    @contextlib.contextmanager
    def open_launcher(self, layout: SandboxLayout, working_directory: Path) -> Iterator[Launcher]:
        # The last rule that matches applies. A file cannot be substituted, so it is readable.
        rules = [(_RULES[access], path) for path, access in layout.rules.items()]
        rules += [(_RULES["read"], path) for path in layout.substitutes]
        rules += [(_RULES["write"], self._temporary_directory)]
        roots = [path for path, access in layout.rules.items() if access == "write"]
        rules += [(_PIN_RULE, path) for path in (*roots, *layout.pinned_directories)]
        profile = [_BASE_PROFILE]
        parameters = [f"-DTEMPORARY={self._temporary_directory}"]
        for index, (rule, path) in enumerate(rules):
            profile.append(rule.format(path=f'(param "PATH{index}")'))
            parameters.append(f"-DPATH{index}={path}")
        arguments = ["/usr/bin/sandbox-exec", "-p", "\n".join(profile), *parameters, "--"]
        yield Launcher(arguments, {"TMPDIR": str(self._temporary_directory)})

    def close(self) -> None:
        """There is nothing to release."""
