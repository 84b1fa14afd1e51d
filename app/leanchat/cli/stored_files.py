"""`leanchat files`: lists and saves the files that are stored in a chat."""

import asyncio
import itertools
from pathlib import Path

from leanchat.cli.terminal import write_stdout
from leanchat.core.errors import LeanchatError
from leanchat.core.parts import StoredFile
from leanchat.engine.engine import Engine
from leanchat.system.directories import AppDirectories


def run_files(chat_id: str, output_directory: Path | None) -> None:
    """Print the name of each file or, with `output_directory`, the path that it is saved to."""
    files = asyncio.run(_load_files(chat_id))
    if not files:
        raise LeanchatError("This chat keeps no files.")
    for file in files:
        if output_directory:
            write_stdout(f"{_write_new_file(file, output_directory)}\n")
        else:
            write_stdout(f"{len(file.data):>9}  {file.name}\n")


async def _load_files(chat_id: str) -> list[StoredFile]:
    engine = await Engine.open_engine(AppDirectories.from_environment())
    try:
        chat = await engine.chats.get_chat(chat_id)
        return await engine.result_files.list_stored_files(chat.id)
    finally:
        await engine.close()


def _write_new_file(file: StoredFile, directory: Path) -> Path:
    """Number the name if it is taken, so that nothing is overwritten."""
    first_path = directory / file.name
    numbered_paths = (
        first_path.with_stem(f"{first_path.stem}-{number}") for number in itertools.count(2)
    )
    try:
        directory.mkdir(parents=True, exist_ok=True)
        paths = itertools.chain([first_path], numbered_paths)
        path = next(path for path in paths if not (path.exists() or path.is_symlink()))
        with path.open("xb") as stream:
            stream.write(file.data)
    except OSError as error:
        raise LeanchatError(f"Can't save {file.name} in {directory}: {error.strerror}.") from error
    return path
