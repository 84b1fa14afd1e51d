"""Importing ChatGPT and Claude exports."""

import json

import pytest

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import Citation, FilePart, ImagePart, ReasoningPart
from leanchat.store.search import fts_index
from leanchat.transfer.importer import import_path
from leanchat.transfer.readers import export_reader, json_stream
from tests.store.factories import append_messages, get_branch_texts, open_home_store
from tests.support.chat_driver import ChatDriver
from tests.transfer.sample_exports import (
    START_TIMESTAMP,
    create_chatgpt_chat,
    create_chatgpt_message,
    create_chatgpt_tree,
    create_claude_chat,
    create_claude_message,
    create_complete_exports,
    create_png,
    encode_content,
    import_entries,
    load_branches_by_title,
    write_directory,
    write_file,
    write_zip,
)

CHAT_A = create_chatgpt_chat("a", "Hi", "Hello")
CHAT_B = create_chatgpt_chat("b", "안녕 😀", "Ça va")


def create_zip_bytes(directory, chat=CHAT_A):
    return write_zip(directory / "x.zip", {"conversations.json": [chat]}).read_bytes()


def load_texts_by_title(store):
    return {
        title: [message.text for message in branch]
        for title, branch in load_branches_by_title(store).items()
    }


@pytest.mark.parametrize(
    ("sample", "lengths", "skipped"),
    [
        ("chatgpt-modern.json", [2, 4], {"damaged": 1}),
        ("chatgpt-branching.json", [3, 3], {"nothing to show": 1}),
        ("claude-text-only.json", [4], {}),
    ],
)
def test_sample_exports_are_imported_only_once(store, corpus, sample, lengths, skipped):
    report = import_path(store, corpus / "samples" / sample)
    assert (report.chat_count, report.message_count) == (len(lengths), sum(lengths))
    assert report.skipped == skipped
    second_report = import_path(store, corpus / "samples" / sample)
    assert (second_report.chat_count, second_report.message_count) == (0, 0)
    assert second_report.skipped["already here"] == len(lengths)
    assert [chat.length for chat in store.chats.list_chats()] == lengths


def test_chatgpt_keeps_dates_reasoning_steps_citations_and_images(store, tmp_path):
    files = {
        "conversations.json": create_complete_exports()[:1],
        "user-1/file_00ab-x.png": create_png(),
    }
    report = import_path(store, write_zip(tmp_path / "export.zip", files))
    [chat] = store.chats.list_chats(archived=True)
    question, answer, transcription = store.messages.load_branch(chat.id)
    assert (chat.created_at, chat.updated_at) == (START_TIMESTAMP, START_TIMESTAMP + 60)
    assert chat.pinned is True
    assert question.created_at == answer.created_at == START_TIMESTAMP + 1.5
    assert question.text == "What is this?\n\n[gone.pdf is not in the export]"
    assert question.parts[1] == ImagePart("image/png", create_png(), "cat.png", 6, 4)
    assert (
        answer.text == "Used python:\n```python\n1+1\n```\n\nResult:\n```\n2\n```\n\nA cat of Oslo."
    )
    kinds = [part.kind for part in answer.parts]
    assert kinds == ["reasoning", "text", "text", "reasoning", "image", "text"]
    assert answer.parts[0] == ReasoningPart("Look\n\nHmm.")
    assert "Cats · a.org" in answer.parts[3].text
    assert answer.parts[-1].citations == (Citation("https://example.org/a", "A page"),)
    assert (answer.reply.model, transcription.text) == ("gpt-5", "Thanks")
    assert report.format_lines() == [
        "Imported 1 chat, with 3 messages.",
        "1 attachment could not be found or read.",
    ]


def test_claude_keeps_blocks_and_attachments_and_converts_calls_to_text(store, tmp_path):
    import_entries(store, tmp_path, create_complete_exports()[1])
    question, answer = load_branches_by_title(store)["claude"]
    assert question.created_at == 1_740_830_405
    assert question.parts[1] == FilePart("a.txt", "text/plain", "contents")
    assert question.text == "Read this\n\n[photo.png is not in the export]"
    assert answer.parts[0] == ReasoningPart("Let me see.")
    assert answer.text.split("\n\n") == [
        'Used web_search:\n```json\n{"query": "q"}\n```',
        "Error:\n```\noffline\n```",
        "Used artifacts (T):\n````\na\n```\nb\n````",
        "Here.",
    ]
    assert answer.parts[-1].citations == (Citation("https://example.org/a", "A page"),)


@pytest.mark.parametrize("api", ["anthropic", "openai", "gemini", "compatible"])
async def test_imported_chat_continues_with_any_provider(home, tmp_path, fake, api):
    fake.write_settings(home, api)
    starts_with_reply = create_chatgpt_chat(
        "odd",
        create_chatgpt_message("assistant", "Hello"),
        create_chatgpt_message("assistant", "Anyone?"),
    )
    files = {
        "conversations.json": [*create_complete_exports(), starts_with_reply],
        "file_00ab.dat": create_png(),
    }
    with open_home_store(home) as store:
        import_path(store, write_directory(tmp_path, files))
        chats = {chat.title: chat.id for chat in store.chats.list_chats(archived=None)}
    for title, expected_text in {
        "gpt": "A cat of Oslo.",
        "claude": "contents",
        "odd": "Anyone?",
    }.items():
        driver = await ChatDriver.open_chat(chats[title])
        try:
            assert (await driver.send_message("And now?")).text == "Done."
        finally:
            await driver.engine.close()
        assert expected_text in fake.requests[-1].text


def test_branches_are_preserved_and_the_current_one_is_selected(store, tmp_path):
    nodes = {
        "late": ("q", create_chatgpt_message("assistant", "late", created_at=START_TIMESTAMP + 9)),
        "q": ("absent", create_chatgpt_message("user", "Q", created_at=START_TIMESTAMP)),
        "hidden": ("q", None),
        "early": (
            "hidden",
            create_chatgpt_message("assistant", "early", created_at=START_TIMESTAMP + 1),
        ),
    }
    root = "00000000-0000-4000-8000-000000000000"
    edited = create_claude_chat(
        "claude",
        create_claude_message("1", "human", "first", parent_message_uuid=root),
        create_claude_message("2", "human", "edited", parent_message_uuid=root),
        create_claude_message("3", "assistant", "to edited", parent_message_uuid="2"),
    )
    import_entries(
        store,
        tmp_path,
        create_chatgpt_tree("explicit", nodes, current_node="early"),
        create_chatgpt_tree("newest", nodes),
        edited,
    )
    assert load_texts_by_title(store) == {
        "explicit": ["Q", "early"],
        "newest": ["Q", "late"],
        "claude": ["edited", "to edited"],
    }
    [chat_id] = [chat.id for chat in store.chats.list_chats() if chat.title == "explicit"]
    siblings = map(store.messages.get_message, store.messages.get_branch_points(chat_id, 2, 2)[2])
    assert [message.text for message in siblings] == ["early", "late"]


@pytest.mark.parametrize(
    "timestamp",
    [START_TIMESTAMP, START_TIMESTAMP * 1000, f"{START_TIMESTAMP}.0", "2023-11-14T22:13:20Z"],
)
def test_timestamp_is_parsed_in_every_format(store, tmp_path, timestamp):
    import_entries(store, tmp_path, create_chatgpt_chat("a", "Hi", create_time=timestamp))
    assert store.chats.list_chats()[0].created_at == START_TIMESTAMP


def test_chats_above_the_batch_limits_are_imported_and_indexed(store, tmp_path, monkeypatch):
    monkeypatch.setattr(export_reader, "MAX_PRE_ENCODED_BYTES", 0)
    monkeypatch.setattr(fts_index, "MAX_BATCH_BYTES", 10)
    import_entries(
        store, tmp_path, CHAT_A, CHAT_B, create_chatgpt_chat("c", "\u200d", "nul\0 end", "last")
    )
    hits = [store.search.search_chats(word)[0] for word in ("hello", "안녕", "ca", "end", "last")]
    assert [f"{hit.title}{hit.position}" for hit in hits] == ["a2", "b1", "b2", "c2", "c3"]


def test_usage_record_with_a_lone_surrogate_is_not_duplicated(store, tmp_path):
    usage_record = {"at": START_TIMESTAMP, "connection": "\ud83d", "model": "\udc00"}
    chat = {"leanchat": 1, "id": "a" * 12, "messages": [], "requests": [usage_record]}
    import_entries(store, tmp_path, chat, chat)
    assert len(store.usage.list_records("a" * 12)) == 1


def test_parent_cycle_and_very_long_chat_keep_all_messages(store, tmp_path):
    cyclic_nodes = {
        "a": ("b", create_chatgpt_message("user", "a")),
        "b": ("a", create_chatgpt_message("assistant", "b")),
    }
    import_entries(
        store,
        tmp_path,
        create_chatgpt_tree("loop", cyclic_nodes),
        create_chatgpt_chat("long", *["x"] * 3000),
    )
    assert load_texts_by_title(store) == {"loop": ["a", "b"], "long": ["x"] * 3000}


def test_later_export_adds_new_messages_and_keeps_a_diverged_branch(store, tmp_path):
    import_entries(store, tmp_path, CHAT_A, CHAT_B)
    [continued] = [chat for chat in store.chats.list_chats() if chat.title == "b"]
    append_messages(store, continued.id, continued.leaf_id, "asked here")
    extended_chats = (
        create_chatgpt_chat("a", "Hi", "Hello", "More"),
        create_chatgpt_chat("b", "안녕 😀", "Ça va", "asked there"),
    )
    report = import_entries(store, tmp_path, *extended_chats, CHAT_A)
    assert (report.chat_count, report.updated_count, report.message_count) == (0, 2, 2)
    assert load_texts_by_title(store) == {
        "a": ["Hi", "Hello", "More"],
        "b": ["안녕 😀", "Ça va", "asked here"],
    }
    assert store.search.search_chats("asked there")[0].chat_id == continued.id


def test_a_deleted_chat_can_be_imported_again(store, tmp_path):
    for erased_before in (0, float("inf")):
        assert import_entries(store, tmp_path, CHAT_A).chat_count == 1
        [chat] = store.chats.list_chats()
        assert get_branch_texts(store, chat.id) == ["Hi", "Hello"]
        store.chats.delete_chat(chat.id)
        store.chats.erase_deleted_chats(erased_before)
    assert import_entries(store, tmp_path, CHAT_A).message_count == 2


SHARDS = {
    "Export/conversations-000.json": [CHAT_A],
    "Export/Conversations-001.JSON": [CHAT_B],
    "Export/user.json": {"email": "x"},
    "Export/shared_conversations.json": [{"id": "s", "title": "shared"}],
    "__MACOSX/Export/._conversations-000.json": b"\0\5\x16\7",
}
INDENTED_JSON = json.dumps([CHAT_A, CHAT_B], indent=2, ensure_ascii=False)
EXPORT_LAYOUTS = {
    "zip": lambda directory: write_zip(directory / "x.zip", SHARDS),
    "zip by another name": lambda directory: write_zip(
        directory / "download", {"conversations.json": [CHAT_A, CHAT_B]}
    ),
    "directory": lambda directory: write_directory(directory, SHARDS),
    "renamed files": lambda directory: write_directory(
        directory, {"1.json": CHAT_A, "2.json": CHAT_B, "3.json": b"junk"}
    ),
    "directory of zips": lambda directory: write_directory(
        directory,
        {
            "a.zip": create_zip_bytes(directory, CHAT_A),
            "x.zip": create_zip_bytes(directory, CHAT_B),
        },
    ),
    "wrapped": lambda directory: write_file(
        directory / "x", {"conversations": [CHAT_A, CHAT_B], "count": 2}
    ),
    "wrapped last": lambda directory: write_file(
        directory / "x", {"count": 2, "conversations": [CHAT_A, CHAT_B]}
    ),
    "lines": lambda directory: write_file(
        directory / "x", encode_content(CHAT_A) + b"\n" + encode_content(CHAT_B)
    ),
    "BOM and CRLF": lambda directory: write_file(
        directory / "x", f"\n {INDENTED_JSON}\n".replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "UTF-16": lambda directory: write_file(directory / "x", INDENTED_JSON.encode("utf-16")),
}


@pytest.mark.parametrize("layout", EXPORT_LAYOUTS)
def test_every_export_layout_yields_the_same_chats(store, tmp_path, layout):
    report = import_path(store, EXPORT_LAYOUTS[layout](tmp_path))
    assert load_texts_by_title(store) == {"a": ["Hi", "Hello"], "b": ["안녕 😀", "Ça va"]}
    assert report.format_lines() == ["Imported 2 chats, with 4 messages."]


def test_a_missing_shard_and_bad_entries_are_reported(store, tmp_path):
    listed = ["conversations-000.json", "conversations-001.json"]
    files = {
        listed[0]: [None, CHAT_A, {"mapping": 3}, create_chatgpt_chat("empty"), CHAT_A],
        "export_manifest.json": {"logical_files": {"conversations.json": {"files": listed}}},
        "sites/export_manifest.json": {},
    }
    report = import_path(store, write_zip(tmp_path / "x.zip", files))
    assert report.skipped == dict.fromkeys(
        ["not a chat", "damaged", "nothing to show", "already here"], 1
    )
    assert report.format_lines()[-2:] == [
        "conversations-000.json, entry 3: `mapping` must be an object; got 3.",
        "The export is not complete. It lacks conversations-001.json.",
    ]


def test_progress_increases_and_a_canceled_import_can_be_resumed(store, tmp_path, monkeypatch):
    monkeypatch.setattr(export_reader, "BATCH_S", 0)
    monkeypatch.setattr(json_stream, "READ_CHARACTERS", 1000)
    path = write_file(
        tmp_path / "x", [create_chatgpt_chat(str(index), "word " * 2000) for index in range(20)]
    )
    progress_calls = []
    first_report = import_path(
        store,
        path,
        lambda *arguments: progress_calls.append(arguments),
        lambda: len(progress_calls) == 5,
    )
    assert (first_report.is_canceled, first_report.chat_count, len(store.chats.list_chats())) == (
        True,
        5,
        5,
    )
    assert 0 < progress_calls[0][0] < progress_calls[-1][0] < 1
    second_report = import_path(store, path, lambda *arguments: progress_calls.append(arguments))
    assert (second_report.chat_count, second_report.skipped, progress_calls[-1]) == (
        15,
        {"already here": 5},
        (1, 15),
    )


def test_truncated_file_is_reported_and_its_complete_chats_are_kept(store, tmp_path, monkeypatch):
    monkeypatch.setattr(json_stream, "READ_CHARACTERS", 50)
    extra_fields = {"x": [-1.5e-10, True, None, "\\ \ud83d\ude00 \u2028"]}
    data = (
        b"["
        + encode_content(CHAT_A | extra_fields)
        + b", "
        + json.dumps(CHAT_B, ensure_ascii=False).encode()
        + b"]"
    )
    for size in range(1, len(data)):
        with pytest.raises(LeanchatError, match="x is cut short"):
            import_path(store, write_file(tmp_path / "x", data[:size]))
    assert set(load_texts_by_title(store)) == {"a", "b"}


def create_nested_export(depth):
    return (
        b"["
        + encode_content(CHAT_A)[:-1]
        + b', "x": '
        + b"[" * (depth - 2)
        + b"]" * (depth - 2)
        + b"}]"
    )


INVALID_FILES = {
    "Can't read x: No such file": lambda directory: directory / "x",
    "x is empty": lambda directory: write_file(directory / "x", b" \n"),
    "x is not a ChatGPT, Claude or Leanchat export": lambda directory: write_file(
        directory / "x", b"<html>"
    ),
    "y is not a ChatGPT": lambda directory: write_file(directory / "y", [{"email": "x"}]),
    "z is not a ChatGPT": lambda directory: write_zip(directory / "z", {"word/document.xml": b""}),
    "x is not UTF-8": lambda directory: write_file(directory / "x", '["Ça va"]'.encode("cp1252")),
    "x is not valid JSON at character 2": lambda directory: write_file(
        directory / "x", b"[oops" + b" " * 50
    ),
    "x is not valid JSON at character 5": lambda directory: write_file(directory / "x", b"[{},]\n"),
    "x is cut short or damaged": lambda directory: write_file(
        directory / "x", create_zip_bytes(directory)[:-30]
    ),
    "conversations.json is cut short or damaged": lambda directory: write_file(
        directory / "x",
        create_zip_bytes(directory)[:60] + b"\xff" * 9 + create_zip_bytes(directory)[69:],
    ),
    "download the conversations zip": lambda directory: write_file(
        directory / "m.json", {"data_files": [{}]}
    ),
    "import its conversations zip": lambda directory: write_zip(
        directory / "projects-000.zip", {"p.json": {}}
    ),
    "holds further zips": lambda directory: write_zip(
        directory / "outer.zip", {"inner.zip": create_zip_bytes(directory)}
    ),
    "more than 200 levels": lambda directory: write_file(
        directory / "x", create_nested_export(201)
    ),
    "a number too long": lambda directory: write_file(directory / "x", b"[" + b"1" * 5000 + b"]"),
}


@pytest.mark.parametrize("cause", INVALID_FILES)
def test_invalid_file_is_rejected_with_its_cause(store, tmp_path, cause):
    with pytest.raises(LeanchatError, match=cause):
        import_path(store, INVALID_FILES[cause](tmp_path))
    assert store.chats.list_chats() == []


def test_maximum_depth_and_an_empty_list_are_accepted(store, tmp_path):
    assert (
        import_path(store, write_file(tmp_path / "deep", create_nested_export(200))).chat_count == 1
    )
    assert import_path(store, write_file(tmp_path / "none", [])).chat_count == 0


def test_invalid_shard_does_not_block_the_others(store, tmp_path):
    files = {
        "conversations-000.json": encode_content([CHAT_A])[:-9],
        "conversations-001.json": [CHAT_B],
    }
    with pytest.raises(LeanchatError, match=r"000\.json is cut short.* Imported 1 chat"):
        import_path(store, write_directory(tmp_path, files))
    assert set(load_texts_by_title(store)) == {"b"}


def test_export_cannot_access_files_outside_itself(store, tmp_path):
    secret = write_file(tmp_path / "file-secret", b"private")
    uploads = [{"id": "../file-secret", "name": "a.txt"}, {"id": "file-link", "name": "b.txt"}]
    files = {
        "conversations.json": [
            create_chatgpt_chat("a", create_chatgpt_message("user", "Hi", attachments=uploads))
        ]
    }
    directory = write_directory(tmp_path / "export", files)
    (directory / "file-link").symlink_to(secret)
    archive = write_zip(
        directory / "x.zip", files | {"../escaped.json": [], str(tmp_path / "abs"): b""}
    )
    before = set(tmp_path.rglob("*"))
    for path in (directory, archive, directory / "conversations.json"):
        assert (
            import_path(store, path).format_lines()[-1]
            == "2 attachments could not be found or read."
        )
    assert set(tmp_path.rglob("*")) == before
