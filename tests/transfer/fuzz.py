"""Mutates exports at random: `python -m tests.transfer.fuzz SECONDS [FIRST_SEED]`.

Any input must raise `LeanchatError` or yield chats that export in all three formats, and a second
import must change nothing.
"""

import contextlib
import copy
import io
import json
import random
import sys
import time
import traceback

from leanchat.core.edits import ClearEdit, SummaryEdit
from leanchat.core.errors import LeanchatError
from leanchat.core.parts import FilePart, ImagePart, ToolCall
from leanchat.core.usage import Usage
from leanchat.store.chat_snapshot import load_chat_snapshot
from leanchat.transfer.exporter import export_all_chats, export_chat
from leanchat.transfer.importer import import_path
from tests.store.factories import (
    create_chat_with,
    create_reply_message,
    create_result_message,
    create_user_message,
    open_temporary_store,
)
from tests.transfer.sample_exports import (
    create_complete_exports,
    create_png,
    encode_content,
    write_file,
    write_zip,
)

EDGE_CASE_VALUES = (
    *(None, True, 0, 1, 2, -1, 1.5, 10**30, 10**400, float("nan"), float("inf"), 4e13),
    *("", " ", "\0", "\ud83d", "n1", "u", "tool", "text", "result", "0001-01-01T00:00+23:00"),
    *("\ue200", "【", "```", "x" * 9000, [], {}, [None], [[]], [{}], ["x"], {"type": []}),
)


def create_samples():
    with open_temporary_store() as store:
        image, file = (
            ImagePart("image/png", b"png"),
            FilePart("f", "application/pdf", "text", b"pdf"),
        )
        call = ToolCall("c1", "read_file", {"a": [1]})
        chat_id = create_chat_with(
            store,
            create_user_message("Q", image, file),
            create_reply_message("A", call),
            create_result_message("R", images=(image,)),
        )
        chat = store.chats.update_chat(chat_id, project_id=store.projects.create_project("P").id)
        store.chats.set_draft_attachments(chat_id, [file])
        store.edits.add_edits(
            chat_id, chat.leaf_id, [ClearEdit(3, "placeholder", "user"), SummaryEdit(1, "S", (1,))]
        )
        store.usage.record_usage(chat_id, "work", "model", Usage(1, 2, 3, 4), 0.5)
        export_chat(store, chat_id, "json", output := io.BytesIO())
    return [*create_complete_exports(), json.loads(output.getvalue())]


def iterate_slots(value):
    """Yield `(container, key)` for each nested value."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iterate_slots(value[key])


def write_mutated_export(rng, originals, directory):
    chats = [copy.deepcopy(rng.choice(originals))]
    for _ in range(rng.choice((1, 1, 2, 5))):
        (container, key), (other_container, other_key) = rng.choices(
            list(iterate_slots(chats)), k=2
        )
        if rng.random() < 0.2 and container is not chats:
            del container[key]
        else:
            container[key] = copy.deepcopy(
                rng.choice((other_container[other_key], *EDGE_CASE_VALUES))
            )
    data = bytearray(encode_content(chats))
    if rng.random() < 0.2:
        files = {"conversations.json": bytes(data), "file_00ab.dat": create_png()}
        data = bytearray(write_zip(directory / "export", files).read_bytes())
    for _ in range(rng.choice((0, 0, 0, 1, 3)) + data.startswith(b"PK")):
        data[rng.randrange(len(data))] = rng.randrange(256)
    return write_file(directory / "export", bytes(data))


def check_seed(seed, originals):
    with open_temporary_store() as store:
        path = write_mutated_export(random.Random(seed), originals, store.pool.path.parent)
        with store.pool.begin_write():
            states = []
            for _ in range(2):
                with contextlib.suppress(LeanchatError):
                    "".join(import_path(store, path).format_lines())
                states.append(
                    repr(
                        [
                            load_chat_snapshot(store, chat.id)
                            for chat in store.chats.list_chats(None)
                        ]
                    )
                )
            assert states[0] == states[1]
            for export_format in ("md", "html", "json"):
                export_all_chats(store, export_format, io.BytesIO())
            store.usage.list_daily_usage()
            store.usage.list_tool_calls()
            store.search.search_chats("a")


if __name__ == "__main__":
    seconds, seed = map(int, [*sys.argv[1:], 0][:2])
    originals, first_seed, failure_locations = create_samples(), seed, set()
    while time.process_time() < seconds:
        try:
            check_seed(seed, originals)
        except Exception as error:  # noqa: BLE001 (any exception is a failure)
            if (
                location := traceback.extract_tb(error.__traceback__)[-1][:2]
            ) not in failure_locations:
                failure_locations.add(location)
                print(f"Seed {seed}: {traceback.format_exc(-3)}", flush=True)
        seed += 1
    print(f"{seed - first_seed} cases, {len(failure_locations)} failures")
    sys.exit(bool(failure_locations))
