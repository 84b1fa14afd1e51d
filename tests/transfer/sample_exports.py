"""Builds ChatGPT and Claude exports, in the formats that public importers describe."""

import io
import json
import struct
import zipfile

import PIL.Image

from leanchat.transfer.importer import import_path

START_TIMESTAMP = 1_700_000_000


def create_chatgpt_message(role, content, *, recipient="all", created_at=None, **metadata):
    if isinstance(content, str):
        content = {"content_type": "text", "parts": [content]}
    return {
        "author": {"role": role},
        "create_time": created_at,
        "content": content,
        "recipient": recipient,
        "metadata": metadata,
    }


def create_chatgpt_tree(source_id, nodes, **fields):
    """`nodes` maps a key to its parent and its message."""
    mapping = {
        key: {"parent": parent, "message": message} for key, (parent, message) in nodes.items()
    }
    return {
        "id": source_id,
        "title": source_id,
        "create_time": START_TIMESTAMP,
        "mapping": mapping,
        **fields,
    }


def create_chatgpt_chat(source_id, *messages, **fields):
    """Return a linear chat. String messages alternate between the user and the assistant."""
    nodes = {"n0": (None, None)}
    for number, message in enumerate(messages, 1):
        if isinstance(message, str):
            message = create_chatgpt_message(
                "user" if number % 2 else "assistant", message, created_at=START_TIMESTAMP + number
            )
        nodes[f"n{number}"] = (f"n{number - 1}", message)
    return create_chatgpt_tree(source_id, nodes, current_node=f"n{len(messages)}", **fields)


def create_claude_message(key, sender, text="", **fields):
    return {"uuid": key, "sender": sender, "text": text, **fields}


def create_claude_chat(source_id, *messages, **fields):
    return {
        "uuid": source_id,
        "name": source_id,
        "created_at": "2025-03-01T12:00:00.000000Z",
        "chat_messages": list(messages),
        **fields,
    }


def create_png():
    buffer = io.BytesIO()
    PIL.Image.new("RGB", (6, 4), "teal").save(buffer, "PNG")
    return buffer.getvalue()


def encode_content(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_content(content))
    return path


def write_directory(directory, files):
    for name, content in files.items():
        write_file(directory / name, content)
    return directory


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, encode_content(content))
    return path


def import_entries(store, directory, *chats):
    return import_path(store, write_file(directory / "conversations.json", list(chats)))


def load_branches_by_title(store):
    """Return each chat's current branch, by title."""
    return {
        chat.title: store.messages.load_branch(chat.id)
        for chat in store.chats.list_chats(archived=None)
    }


def create_complete_exports():
    """Return a ChatGPT and a Claude chat that together use every feature the parsers read."""
    link = {"url": "https://example.org/a", "title": "A page"}
    image = {"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_00ab"}
    chatgpt_chat = create_chatgpt_chat(
        "gpt",
        create_chatgpt_message("system", "Be good."),
        create_chatgpt_message(
            "user",
            {"content_type": "multimodal_text", "parts": [image, "What is this?"]},
            created_at=START_TIMESTAMP + 1.5,
            attachments=[
                {"id": "file_00ab", "name": "cat.png"},
                {"id": "file-X", "name": "gone.pdf"},
            ],
        ),
        create_chatgpt_message(
            "assistant",
            {"content_type": "thoughts", "thoughts": [{"summary": "Look", "content": "Hmm."}]},
        ),
        create_chatgpt_message(
            "assistant", {"content_type": "reasoning_recap", "content": "Thought for 2s"}
        ),
        create_chatgpt_message(
            "assistant",
            {"content_type": "code", "language": "python", "text": "1+1"},
            recipient="python",
        ),
        create_chatgpt_message("tool", {"content_type": "execution_output", "text": "2"}),
        create_chatgpt_message(
            "tool",
            {
                "content_type": "tether_browsing_display",
                "result": "【0†Cats†a.org】" + "long " * 500,
            },
        ),
        create_chatgpt_message("tool", {"content_type": "multimodal_text", "parts": [image]}),
        create_chatgpt_message(
            "assistant",
            "A cat\ue200cite\ue202turn0search3\ue201 of "
            '\ue200entity\ue202["city","Oslo",0]\ue201【1†source】.',
            model_slug="gpt-5",
            content_references=[
                {"matched_text": "\ue200cite\ue202turn0search3\ue201", "items": [link]}
            ],
            citations=[{"metadata": {"url": "javascript:alert(1)"}}],
        ),
        create_chatgpt_message("user", "hidden", is_visually_hidden_from_conversation=True),
        create_chatgpt_message(
            "user",
            {
                "content_type": "multimodal_text",
                "parts": [{"content_type": "audio_transcription", "text": "Thanks"}],
            },
        ),
        update_time=START_TIMESTAMP + 60,
        is_archived=True,
        is_starred=True,
    )
    blocks = [
        {"type": "thinking", "thinking": "Let me see."},
        {"type": "tool_use", "id": None, "name": "web_search", "input": {"query": "q"}},
        {"type": "tool_result", "content": [{"type": "text", "text": "offline"}], "is_error": True},
        {"type": "token_budget"},
        {"type": "tool_use", "name": "artifacts", "input": {"title": "T", "content": "a\n```\nb"}},
        {"type": "text", "text": "Here.", "citations": [{"details": link}]},
    ]
    claude_chat = create_claude_chat(
        "claude",
        create_claude_message(
            "u",
            "human",
            "Read this",
            created_at="2025-03-01T14:00:05+02:00",
            attachments=[{"file_name": "a.txt", "extracted_content": "contents"}],
            files=[{"file_name": "a.txt"}, {"file_name": "photo.png"}],
        ),
        create_claude_message("a", "assistant", "flattened", content=blocks),
    )
    return chatgpt_chat, claude_chat


def write_oversized_export(path, megabytes, is_terminated):
    start, end = json.dumps([create_chatgpt_chat("a", "HERE")]).encode().split(b"HERE")
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as file,
    ):
        file.writelines([start, *[b"a" * 10**6] * megabytes, end if is_terminated else b""])
    return path


def forge_unpacked_size(size_bytes, path):
    """Set the uncompressed size of each member in the central directory to `size_bytes`."""
    entries = path.read_bytes().split(b"PK\1\2")
    entries[1:] = [entry[:20] + struct.pack("<I", size_bytes) + entry[24:] for entry in entries[1:]]
    return write_file(path, b"PK\1\2".join(entries))


OVER_LIMIT_EXPORTS = {
    "more than 100 MB": lambda path: write_oversized_export(path, 101, is_terminated=True),
    "more than 200 MB": lambda path: write_oversized_export(path, 201, is_terminated=False),
    "more than 200 levels": lambda path: write_file(path, b'{"a":' * 2_000_000),
    "more than 20 GB": lambda path: forge_unpacked_size(
        4 * 10**9, write_zip(path, dict.fromkeys("abcdef", b""))
    ),
}
