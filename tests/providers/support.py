"""Helpers that run a real `ProviderClient` over a mock transport, and build short histories."""

import json
from dataclasses import dataclass, replace

import httpx

from leanchat.core.errors import ProviderError
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import TextPart, ToolResult
from leanchat.core.request import (
    ModelRequest,
    ModelResponse,
    ReasoningDelta,
    RetryScheduled,
    TextDelta,
    ToolSchema,
)
from leanchat.providers.client import ProviderClient
from leanchat.providers.model_catalog import resolve_model
from leanchat.providers.options import ConnectionOptions

APIS = ("anthropic", "openai", "gemini", "compatible", "ollama")
KEY = "sk-live-Zq81mXw04RtPb7LcVn29"
SSE_CONTENT_TYPE = "text/event-stream"
READ_FILE_TOOL = ToolSchema(
    "read_file",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)


def create_options(api=None, **fields):
    return ConnectionOptions(api=api, **{"base_url": "https://models.test/v1"} | fields)


def create_model(api, model_id="some-model", **changes):
    return replace(resolve_model("work", create_options(api), model_id, None, None, 0), **changes)


def create_client(options, handler, key=KEY):
    http_client = httpx.AsyncClient(transport=httpx.MockTransport(handler))
    return ProviderClient("work", options, key, http_client)


def create_user_message(*parts):
    return Message(
        "user", tuple(TextPart(part) if isinstance(part, str) else part for part in parts)
    )


def create_assistant_message(model, *parts, stop="end"):
    info = ReplyInfo(model.connection, model.id, model.api, stop)
    return replace(create_user_message(*parts), role="assistant", reply=info)


def create_tool_message(call, text="contents", **fields):
    return Message("tool", (ToolResult(call.id, call.name, text, **fields),))


def encode_request(model, *messages, **fields):
    request = ModelRequest(model, messages or (create_user_message("Hi"),), **fields)
    return create_client(create_options(model.api), print).encode_request(request)


def encode_sse(*events):
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return "".join(f"data: {line}\n\n" for line in lines)


HELLO_STREAM = encode_sse(
    {"choices": [{"delta": {"content": "Hello"}, "finish_reason": "stop"}]}, "[DONE]"
)


def create_response(body, content_type=SSE_CONTENT_TYPE, status=200, split_offsets=()):
    data = body.encode() if isinstance(body, str) else body

    async def generate_chunks():
        for start, end in zip([0, *split_offsets], [*split_offsets, len(data)], strict=True):
            yield data[start:end]

    return httpx.Response(status, headers={"content-type": content_type}, content=generate_chunks())


@dataclass
class StreamResult:
    """The events that a stream yielded, and the error that ended it, if any."""

    events: list
    error: ProviderError | None = None

    def get_events(self, event_class):
        return [event for event in self.events if isinstance(event, event_class)]

    @property
    def text(self):
        return "".join(delta.text for delta in self.get_events(TextDelta))

    @property
    def reasoning(self):
        return "".join(delta.text for delta in self.get_events(ReasoningDelta))

    @property
    def reply(self):
        assert self.error is None
        assert self.get_events(ModelResponse) == self.events[-1:]
        return self.events[-1]

    @property
    def calls(self):
        return [part for part in self.reply.parts if part.kind == "call"]


async def collect_stream(client, request, *, retry=True):
    """Consume the reply stream. With `retry=False`, stop at the first scheduled retry."""
    result = StreamResult([])
    stream = client.stream_reply(request)
    try:
        async for event in stream:
            result.events.append(event)
            if isinstance(event, RetryScheduled) and not retry:
                break
    except ProviderError as error:
        result.error = error
    await stream.aclose()
    return result


async def decode_response(api, body, content_type=SSE_CONTENT_TYPE, status=200, split_offsets=()):
    client = create_client(
        create_options(api), lambda _: create_response(body, content_type, status, split_offsets)
    )
    return await collect_stream(
        client, ModelRequest(create_model(api), (create_user_message("Hi"),)), retry=False
    )
