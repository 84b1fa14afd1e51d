"""The format-independent representation of a request that the fake provider received."""

import functools
import re
from dataclasses import dataclass, field
from typing import Any, Literal

MEDIA_TOKENS = 800

# Approximates a real tokenizer. It deliberately differs from the product's estimate.
_TOKEN_PATTERN = re.compile(
    r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|\d{1,3}|[!-/:-@\[-`{-~]{1,3}|\n+|[^\0-~]{1,2}"
)


@functools.lru_cache(maxsize=4096)
def count_tokens(text: str) -> int:
    return _TOKEN_PATTERN.subn("", text)[1]


class RequestRejectedError(Exception):
    """`is_client_bug` marks a request that is invalid for every model."""

    def __init__(
        self,
        message: str,
        *,
        status: int = 400,
        code: str | None = None,
        is_client_bug: bool = True,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.is_client_bug = status, code, is_client_bug


@dataclass(frozen=True)
class PromptItem:
    """One message part of the prompt."""

    kind: Literal["user", "assistant", "reasoning", "call", "result", "media"]
    text: str = ""
    call_id: str = ""
    name: str = ""

    @property
    def tokens(self) -> int:
        return MEDIA_TOKENS if self.kind == "media" else 3 + count_tokens(self.name + self.text)


@dataclass
class ReceivedRequest:
    """A request, its parsed prompt, and the usage that the server computed for it."""

    api: str
    path: str
    headers: dict[str, str]
    """Header names are lowercase."""
    body: dict[str, Any]
    model: str = ""
    system: str = ""
    tools: dict[str, str] = field(default_factory=dict)
    """Maps each tool's name to its definition as JSON."""
    items: list[PromptItem] = field(default_factory=list)
    """The prompt after any server-side clearing."""
    purpose: Literal["chat", "title", "summary"] = "chat"
    tokens: int = 0
    cached_tokens: int = 0
    cleared_result_count: int = 0
    cleared_tokens: int = 0
    rejection: str = ""
    client_disconnected: bool = False

    def get_texts(self, kind: str) -> list[str]:
        return [item.text for item in self.items if item.kind == kind]

    @property
    def results(self) -> list[str]:
        return self.get_texts("result")

    @property
    def prompt(self) -> str:
        """The text of the last user message."""
        return ["", *self.get_texts("user")][-1]

    @property
    def text(self) -> str:
        return "\n".join(item.text for item in self.items)

    @property
    def preamble(self) -> PromptItem:
        """The tool definitions and the system prompt."""
        return PromptItem("user", "".join([*self.tools.values(), self.system]))

    def add_tool(self, name: str, definition: str, pattern: str) -> None:
        if not re.fullmatch(pattern, name):
            raise RequestRejectedError(
                f"Invalid tool name {name!r}: it should match pattern '^{pattern}$'."
            )
        if name in self.tools:
            raise RequestRejectedError(
                f"Tool names must be unique, but {name!r} is declared twice."
            )
        self.tools[name] = definition

    def check_call_pairing(self) -> None:
        """Require one result per call, directly after the turn that made the calls."""
        pending_ids: list[str] = []
        used_ids: set[str] = set()
        is_after_result = False
        for item in [*self.items, PromptItem("user")]:
            if item.kind == "result":
                if item.call_id not in pending_ids:
                    raise RequestRejectedError(
                        f"The result for {item.call_id!r} follows no such tool call."
                    )
                pending_ids.remove(item.call_id)
            elif pending_ids and (
                item.kind == "user" or (is_after_result and item.kind != "media")
            ):
                raise RequestRejectedError(
                    f"No result was found straight after the tool calls {pending_ids}."
                )
            elif item.kind == "call":
                if item.call_id in used_ids:
                    raise RequestRejectedError(
                        f"Tool call ids must be unique, but {item.call_id!r} is not."
                    )
                used_ids.add(item.call_id)
                pending_ids.append(item.call_id)
            if item.kind != "media":
                is_after_result = item.kind == "result"
