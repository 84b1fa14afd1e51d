"""Configuration, SSE encoding, ids and signatures shared by the fake wire formats."""

import base64
import enum
import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from tests.support.fake_provider.received_request import count_tokens
from tests.support.fake_provider.scripted_responses import FakeReply, split_into_chunks

TOOL_NAME_PATTERN = r"[a-zA-Z0-9_-]{1,64}"


@dataclass
class ProviderConfig:
    """The behavior of the fake provider that a test can configure."""

    key: str | None = "fake-key-0123456789"
    """None disables the key check."""
    models: list[str] = field(default_factory=lambda: ["fake-model", "fake-other"])
    """The listed models. Any model id is served, unless it starts with "missing"."""
    window_tokens: int = 200_000
    window_tokens_by_model: dict[str, int] = field(default_factory=dict)
    """Overrides `window_tokens` for individual models."""
    reports_window: bool = True
    """Whether the model list includes the window. The OpenAI format never does."""
    token_scale: float = 1.0
    """Multiplies token counts, to simulate a different tokenizer."""
    server_clearing: Literal["clears", "ignores", "refuses", "refuses-with-schema", "absent"] = (
        "clears"
    )
    """How `context_management` is handled. The model list advertises it unless "absent"."""
    binds_thinking: bool = True
    workspace_id: str | None = None
    """If set, the Anthropic key is not scoped to a workspace and each request must name this."""
    service: str = ""
    """The preset whose rules apply in the compatible format; see `compatible_services.py`."""
    affordable_tokens: int | None = None
    """The largest `max_tokens` that the balance at OpenRouter covers."""
    deployments: dict[str, str] = field(default_factory=dict)
    """Azure's base model ids by deployment name. If any, `models` is only a catalog."""
    max_request_bytes: int | None = None
    path_prefix: str = "/v1"
    paused_texts: set[str] = field(default_factory=set)
    """The texts of paused replies, which may end a request without counting as a prefill."""

    def get_window_tokens(self, model: str) -> int:
        return self.window_tokens_by_model.get(model, self.window_tokens)


class StreamMarker(enum.Enum):
    """A point in a response stream at which a delay or a failure can be injected."""

    CHUNK_SENT = enum.auto()
    CONTENT_SENT = enum.auto()


ResponseStream = Iterator[bytes | StreamMarker]


def encode_named_event(event_type: str, /, **fields: Any) -> bytes:
    return f"event: {event_type}\n".encode() + encode_event({"type": event_type, **fields})


def encode_event(data: Any, line_end: str = "\n") -> bytes:
    return f"data: {json.dumps(data, ensure_ascii=False)}{line_end * 2}".encode()


def generate_id(prefix: str) -> str:
    return prefix + secrets.token_hex(10)


def compute_digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def create_signature(*values: Any) -> str:
    """Return a signature that the server can verify without storing state."""
    return base64.b64encode(compute_digest(*values).encode()).decode()


def join_chunks(text: str | list[str]) -> str:
    return "".join(split_into_chunks(text))


def count_output_tokens(reply: FakeReply) -> tuple[int, int]:
    """Return the total output tokens, and the reasoning tokens among them."""
    reasoning_tokens = count_tokens(join_chunks(reply.reasoning))
    text = join_chunks(reply.text) + "".join(
        call.name + call.arguments_json for call in reply.calls
    )
    return 1 + reasoning_tokens + count_tokens(text), reasoning_tokens
