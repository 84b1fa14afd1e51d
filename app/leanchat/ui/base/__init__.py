"""Process-wide services with no widgets: theme, icons, language, event loop, window state."""

import builtins

import PySide6.QtCore  # noqa: F401 (installs the import hook that is removed below)

# WORKAROUND: PySide's import hook for `from __feature__` inspects each new module. That slows every
# import, and breaks the import of pydantic when two threads import concurrently.
builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
