"""Matches paths against globs and `.gitignore` rules. RE2 guarantees linear time."""

import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import bracex
from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from leanchat.core.errors import LeanchatError
from leanchat.documents.file_reader import read_regular_file
from leanchat.tools.builtin.lookalikes import fold_lookalikes

MAX_GLOB_LENGTH = 1000
MAX_GLOB_PATTERN_COUNT = 200

_MAX_GITIGNORE_BYTES = 1_000_000
_MAX_SET_PROGRAM_SIZE = 30_000
"""RE2 rejects a pattern set with a few times as many instructions."""


class _PatternSet(NamedTuple):
    prefix_length: int
    """The length of the path prefix to strip: the directory to which the patterns are relative."""
    spec: GitIgnoreSpec


PathRules = tuple[_PatternSet, ...]
"""Pattern sets in descending order of precedence."""


def compile_glob(glob: str) -> Callable[[str], bool]:
    """Return a case-insensitive matcher for a `glob` such as `src/**/*.{js,ts}` or `!*.md`."""
    glob = glob.strip()
    if not glob:
        return lambda path: True
    if len(glob) > MAX_GLOB_LENGTH:
        raise LeanchatError(f"`glob` has {len(glob)} characters; the maximum is {MAX_GLOB_LENGTH}.")
    normalized_glob = _normalize_name(glob.removeprefix("./"))
    try:
        patterns = bracex.expand(normalized_glob, keep_escapes=True, limit=MAX_GLOB_PATTERN_COUNT)
    except bracex.ExpansionLimitException as error:
        raise LeanchatError(
            f"`glob` {glob!r} expands to more than {MAX_GLOB_PATTERN_COUNT} patterns."
        ) from error
    except RecursionError as error:
        raise LeanchatError(f"`glob` {glob!r} has too many nested braces.") from error
    rules = _compile_rules(["*", *patterns] if normalized_glob.startswith("!") else patterns)
    if not rules:
        raise LeanchatError(f"`glob` {glob!r} is not a valid pattern.")
    return lambda path: matches_rules(_normalize_name(path), rules)


def load_gitignore_rules(directory: Path, prefix: str) -> PathRules:
    """Return the rules of `directory`, whose relative path is `prefix`; none if unreadable."""
    try:
        data = read_regular_file(directory / ".gitignore", ".gitignore", _MAX_GITIGNORE_BYTES)
    except LeanchatError:
        return ()
    return _compile_rules(data.decode("utf-8-sig", "replace").splitlines(), len(prefix))


def matches_rules(path: str, rules: PathRules) -> bool:
    for prefix_length, spec in rules:
        is_match = spec.check_file(_replace_surrogates(path[prefix_length:]), separators=()).include
        if is_match is not None:
            return is_match
    return False


def _compile_rules(lines: Iterable[str], prefix_length: int = 0) -> PathRules:
    """Compile `lines` in `.gitignore` syntax. Invalid lines are skipped, as they are by Git."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 500_000  # Rejects a single line that would overflow a set.
    patterns_by_set: dict[int, list[GitIgnoreSpecPattern]] = {}
    program_size = 0
    for line in lines:
        try:
            expression, _ = GitIgnoreSpecPattern.pattern_to_regex(line)
            if expression is not None:
                program_size += re2.compile(expression, options).programsize
                set_index = program_size // _MAX_SET_PROGRAM_SIZE
                patterns_by_set.setdefault(set_index, []).append(GitIgnoreSpecPattern(line))
        except (ValueError, re2.error):
            continue
    return tuple(
        _PatternSet(prefix_length, GitIgnoreSpec(patterns, backend="re2"))
        for patterns in reversed(patterns_by_set.values())
    )


def _normalize_name(name: str) -> str:
    """Fold the case and look-alikes. Composed again, a letter with an accent matches one `?`."""
    return unicodedata.normalize("NFC", name if name.isascii() else fold_lookalikes(name)).lower()


def _replace_surrogates(path: str) -> str:
    """A file name need not be valid UTF-8, but RE2's input must be."""
    return path if path.isascii() else path.encode(errors="replace").decode()
