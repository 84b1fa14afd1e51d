"""Lists the files of an export: a zip, a directory or one file. Nothing is unpacked to disk."""

import contextlib
import functools
import io
import itertools
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.limits import MAX_IMPORT_BYTES

MAX_FILES = 200_000
MAX_DIRECTORY_DEPTH = 4

_CHAT_FILE_NAME = re.compile(r"conversations([-_ (].*)?\.json|.*\.leanchat\.json", re.IGNORECASE)
_ZIP_ENCRYPTED_FLAG = 1
_CORRUPT_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError)


@dataclass(frozen=True)
class ExportFile:
    """A file on disk or in a zip. `name` has no directory part."""

    name: str
    size_bytes: int
    _open: Callable[[], IO[bytes]]

    @contextlib.contextmanager
    def open_stream(self) -> Iterator[io.BufferedReader]:
        with _translate_read_errors(self.name), self._open() as file:
            yield cast(io.BufferedReader, file)


@dataclass(frozen=True)
class ExportBundle:
    """The files of one zip or directory."""

    chat_files: list[ExportFile]
    """The files that are expected to contain chats."""
    list_files: Callable[[], list[ExportFile]]
    """Returns all files, including attachments."""
    is_guessed: bool = False
    """No file is named like an export, so `chat_files` lists all JSON files."""


def open_bundles(path: Path, stack: contextlib.ExitStack) -> list[ExportBundle]:
    """Return one bundle, or one per zip for a directory of zips. `stack` closes the zips."""
    with _translate_read_errors(path.name or str(path)):
        if path.is_dir() or (path.name == "export_manifest.json" and path.is_file()):
            bundles = _open_directory(path if path.is_dir() else path.parent, stack)
        elif not path.is_file():
            path.stat()  # Raises an error that names the cause if `path` does not exist.
            raise LeanchatError(
                TranslatableString("{name} is not a file or a folder.", name=path.name)
            )
        elif _is_zip(path):
            bundles = [_open_zip(path, stack)]
        else:
            list_files = functools.cache(
                lambda: list(map(_create_export_file, _find_adjacent_files(path)))
            )
            bundles = [ExportBundle([_create_export_file(path)], list_files)]
    _check_unpacked_size(
        path, sum(file.size_bytes for bundle in bundles for file in bundle.chat_files)
    )
    return bundles


@contextlib.contextmanager
def _translate_read_errors(name: str) -> Iterator[None]:
    damaged_message = TranslatableString(
        "{name} is cut short or damaged: download it again.", name=name
    )
    try:
        yield
    except _CORRUPT_ZIP_ERRORS as error:
        raise LeanchatError(damaged_message) from error
    except NotImplementedError as error:
        raise LeanchatError(
            TranslatableString("{name} is packed in a way that Leanchat can't unpack.", name=name)
        ) from error
    except OSError as error:
        if not error.strerror:
            raise LeanchatError(damaged_message) from error
        raise LeanchatError(
            TranslatableString("Can't read {name}: {cause}.", name=name, cause=error.strerror)
        ) from error


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _open_zip(path: Path, stack: contextlib.ExitStack) -> ExportBundle:
    archive = stack.enter_context(zipfile.ZipFile(path))
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    _check_unpacked_size(path, sum(entry.file_size for entry in entries))
    if any(entry.flag_bits & _ZIP_ENCRYPTED_FLAG for entry in entries):
        raise LeanchatError(
            TranslatableString(
                "{name} has a password: unpack it, and import the folder.", name=path.name
            )
        )
    return _create_bundle(
        [
            ExportFile(
                PurePosixPath(entry.filename.replace("\\", "/")).name,
                entry.file_size,
                functools.partial(archive.open, entry),
            )
            for entry in entries
        ]
    )


def _open_directory(directory: Path, stack: contextlib.ExitStack) -> list[ExportBundle]:
    paths = list(itertools.islice(_walk_files(directory, MAX_DIRECTORY_DEPTH), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise LeanchatError(
            TranslatableString(
                "{name} holds more than {limit:,} files.", name=directory.name, limit=MAX_FILES
            )
        )
    bundle = _create_bundle([_create_export_file(path) for path in paths])
    if not bundle.is_guessed:
        return [bundle]
    zips = [_open_zip(path, stack) for path in sorted(paths) if path.suffix.lower() == ".zip"]
    return [zip_bundle for zip_bundle in zips if not zip_bundle.is_guessed] or [bundle]


def _create_bundle(files: list[ExportFile]) -> ExportBundle:
    # macOS adds a metadata file with the prefix "._" for each file of a zip.
    files = [file for file in files if not file.name.startswith("._")]
    files.sort(key=lambda file: file.name)
    export_files = [file for file in files if _CHAT_FILE_NAME.fullmatch(file.name)]
    json_files = [file for file in files if file.name.lower().endswith(".json")]
    return ExportBundle(export_files or json_files, lambda: files, is_guessed=not export_files)


def _walk_files(directory: Path, max_depth: int) -> Iterator[Path]:
    """Yield files without following symlinks, so that an export cannot reference other files."""
    with os.scandir(directory) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_file(follow_symlinks=False):
            yield Path(entry.path)
        elif max_depth and entry.is_dir(follow_symlinks=False):
            with contextlib.suppress(PermissionError):
                yield from _walk_files(Path(entry.path), max_depth - 1)


def _find_adjacent_files(path: Path) -> Iterator[Path]:
    with contextlib.suppress(OSError):
        yield from _walk_files(path.parent, 0)
        for directory in (*path.parent.glob("user-*"), *path.parent.glob("dalle-generations")):
            if directory.is_dir() and not directory.is_symlink():
                yield from _walk_files(directory, 0)


def _create_export_file(path: Path) -> ExportFile:
    return ExportFile(path.name, path.stat().st_size, lambda: path.open("rb"))


def _check_unpacked_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_IMPORT_BYTES:
        raise LeanchatError(
            TranslatableString(
                "{name} unpacks to more than {limit} GB.",
                name=path.name,
                limit=MAX_IMPORT_BYTES // 10**9,
            )
        )
