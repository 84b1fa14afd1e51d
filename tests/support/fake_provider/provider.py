"""Routes each request to its wire format, validates it, and sends the next queued response."""

import contextlib
import functools
import json
import re
import threading
import traceback
from collections import deque
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, Self

from tests.support.fake_provider import anthropic, compatible, gemini, openai, sdk_types
from tests.support.fake_provider.common import ProviderConfig, StreamMarker
from tests.support.fake_provider.received_request import (
    PromptItem,
    ReceivedRequest,
    RequestRejectedError,
)
from tests.support.fake_provider.scripted_responses import (
    ErrorResponse,
    FakeCall,
    FakeReply,
    RawResponse,
)
from tests.support.settings_file import write_settings
from tests.support.web_server import RequestHandler, start_web_server

_FORMATS = {"anthropic": anthropic, "openai": openai, "gemini": gemini, "compatible": compatible}
_API_BY_PATH_SUFFIX = {
    "/messages": "anthropic",
    "/responses": "openai",
    "/chat/completions": "compatible",
}
_DEPLOYMENTS_PATH = "/openai/deployments?api-version=2023-03-15-preview"
_JSON_HEADERS = {"content-type": "application/json"}
_KEY_HEADERS = {"anthropic": "x-api-key", "gemini": "x-goog-api-key", "openai": "api-key"}
_GEMINI_PATH = re.compile(r"/v1beta/models/(.+):streamGenerateContent\?alt=sse")

APIS = tuple(_FORMATS)
KEY_VARIABLE = "FAKE_PROVIDER_KEY"

ScriptedResponse = (
    str
    | FakeCall
    | list[FakeCall]
    | FakeReply
    | ErrorResponse
    | RawResponse
    | Callable[[ReceivedRequest], "ScriptedResponse"]
)


class FakeProvider(ProviderConfig):
    """An HTTP server, run as a context manager. Its configuration can be changed at any time."""

    def __init__(self, port: int = 0, **config: Any) -> None:
        super().__init__(**config)
        self.default_response: ScriptedResponse = "Done."
        """The response when the queue is empty."""
        self.title: ScriptedResponse = "A short title"
        self.summary: ScriptedResponse = (
            "So far the user asked questions, and the tools answered them."
        )
        self.requests: list[ReceivedRequest] = []
        """All chat and summary requests, including rejected ones."""
        self.title_requests: list[ReceivedRequest] = []
        self.client_bugs: list[str] = []
        """Rejections that a correct client never causes. The fixture asserts there are none."""
        self.stream_blocked = threading.Event()
        self._port = port
        self._queue: deque[ScriptedResponse] = deque()
        self._unblocked = threading.Event()
        self._closed = threading.Event()
        self._cache: dict[tuple[str, str], tuple[list[PromptItem], Any]] = {}
        """The items and tool choice of the last chat request, by format and model."""
        self._exit_stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self.url = self._exit_stack.enter_context(
            start_web_server(self._handle_request, port=self._port)
        )
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._exit_stack.close()

    def queue_responses(self, *responses: ScriptedResponse) -> None:
        """Queue one response per chat request. Rejected requests consume none."""
        self._queue.extend(responses)

    def unblock_streams(self) -> None:
        """Resume the streams with `failure="hang"`, including future ones."""
        self._unblocked.set()

    @property
    def rejections(self) -> list[str]:
        return [received.rejection for received in self.requests if received.rejection]

    def get_base_url(self, api: str) -> str:
        sdk_types.get_validator(api)  # Import the SDK now, so that no request waits for it.
        return self.url + {"gemini": "/v1beta", "openai": "/openai/v1"}.get(api, self.path_prefix)

    def get_connection_options(self, api: str = "anthropic") -> dict[str, str]:
        """Return the fields of the `ConnectionOptions` for this server."""
        key = {"key_env": KEY_VARIABLE} if self.key or api != "compatible" else {}
        return {"api": api, "base_url": self.get_base_url(api), **key}

    def write_settings(self, home: Path, *apis: str, extra_toml: str = "") -> None:
        """Write one connection per format, named after it. The first has the default model."""
        connections = {api: self.get_connection_options(api) for api in apis or ["anthropic"]}
        write_settings(home, self.models[0], connections, extra_toml)

    def _handle_request(self, handler: RequestHandler) -> None:
        headers = {name.lower(): value for name, value in handler.headers.items()}
        api, model = self._match_route(handler.command, handler.path, headers)
        if api is None:
            return handler.send_body('{"error": {"message": "Not found"}}', 404, _JSON_HEADERS)
        received = ReceivedRequest(api, handler.path, headers, {}, model)
        try:
            response = (
                self._list_models(received)
                if handler.command == "GET"
                else self._select_response(received, handler.body)
            )
        except RequestRejectedError as rejection:
            received.rejection = str(rejection)
            if rejection.is_client_bug:
                self.client_bugs.append(f"{api}: {rejection}")
            response = ErrorResponse(rejection.status, str(rejection), rejection.code)
        except Exception:  # noqa: BLE001 (an error in this thread would not fail the test)
            received.rejection = traceback.format_exc()
            self.client_bugs.append(received.rejection)
            response = ErrorResponse(400, "The fake provider could not handle this request.")
        if handler.command == "POST":
            (self.title_requests if received.purpose == "title" else self.requests).append(received)
        return self._send_response(handler, received, response)

    def _match_route(
        self, method: str, target: str, headers: dict[str, str]
    ) -> tuple[str | None, str]:
        path = target.partition("?")[0]
        if method == "GET" and target == _DEPLOYMENTS_PATH:
            return "openai", ""
        if method == "GET":
            default_api = "anthropic" if "anthropic-version" in headers else "compatible"
            api_by_base_path = {
                "/v1beta": "gemini",
                "/openai/v1": "openai",
                self.path_prefix: default_api,
            }
            return {f"{base}/models": api for base, api in api_by_base_path.items()}.get(path), ""
        if match := _GEMINI_PATH.fullmatch(target):
            return "gemini", match[1]
        api_by_path = {
            self.path_prefix + suffix: api for suffix, api in _API_BY_PATH_SUFFIX.items()
        }
        return (api_by_path | {"/openai/v1/responses": "openai"}).get(path), ""

    def _check_key(self, received: ReceivedRequest) -> None:
        has_api_key = received.headers.get(_KEY_HEADERS.get(received.api, "")) == self.key
        has_bearer_token = received.headers.get("authorization") == f"Bearer {self.key}"
        is_authorized = has_api_key or (has_bearer_token and received.api != "gemini")
        if self.key and not is_authorized:
            raise RequestRejectedError(
                **_FORMATS[received.api].INVALID_KEY_ERROR, is_client_bug=False
            )
        if self.workspace_id and received.api == "anthropic":
            anthropic.check_workspace_id(received, self.workspace_id)

    def _list_models(self, received: ReceivedRequest) -> RawResponse:
        self._check_key(received)
        if received.path == _DEPLOYMENTS_PATH:
            rows = [
                {"id": name, "model": model, "status": "succeeded", "object": "deployment"}
                for name, model in self.deployments.items()
            ]
            return RawResponse(json.dumps({"data": rows}), 200, "application/json")
        return RawResponse(
            json.dumps(_FORMATS[received.api].build_model_list(self)), 200, "application/json"
        )

    def _select_response(
        self, received: ReceivedRequest, body: bytes
    ) -> FakeReply | ErrorResponse | RawResponse:
        received.body = json.loads(body)
        received.model = received.model or received.body.get("model", "")
        self._check_key(received)
        if self.max_request_bytes and len(body) > self.max_request_bytes:
            message = f"Request payload size exceeds the limit: {self.max_request_bytes} bytes."
            raise RequestRejectedError(message, is_client_bug=False)
        if self.deployments and received.model not in self.deployments:
            message = "The API deployment for this resource does not exist."
            raise RequestRejectedError(message, status=404, code="DeploymentNotFound")
        if received.model.startswith("missing"):
            message = f"The model `{received.model}` does not exist."
            raise RequestRejectedError(
                message, status=404, code="model_not_found", is_client_bug=False
            )
        _FORMATS[received.api].parse_request(received, self)
        for purpose in ("title", "summary"):
            if _load_prompt_prefix(purpose) in received.system + received.prompt:
                received.purpose = purpose
        self._count_prompt_tokens(received)
        if received.purpose == "chat":
            response = self._queue.popleft() if self._queue else self.default_response
        else:
            response = self.title if received.purpose == "title" else self.summary
        while callable(response):
            response = response(received)
        if isinstance(response, FakeCall | list):
            return FakeReply(calls=response if isinstance(response, list) else [response])
        return FakeReply(response) if isinstance(response, str) else response

    def _count_prompt_tokens(self, received: ReceivedRequest) -> None:
        items = [received.preamble, *received.items]
        received.tokens = round(self.token_scale * sum(item.tokens for item in items))
        if received.tokens > (window_tokens := self.get_window_tokens(received.model)):
            raise _FORMATS[received.api].create_overflow_error(received.tokens, window_tokens)
        gemini_choice = received.body.get("toolConfig", {}).get("functionCallingConfig")
        tool_choice = received.body.get("tool_choice", gemini_choice)
        cached_items, cached_choice = self._cache.get((received.api, received.model), ([], None))
        if tool_choice != cached_choice:
            # Anthropic keeps only the tools and the system prompt. Groq and xAI remove the tools
            # from the prompt, which is taken as the worst case for the other formats.
            cached_items = cached_items[:1] if received.api == "anthropic" else []
        common_prefix_tokens = 0
        for item, cached_item in zip(items, cached_items, strict=False):
            if item != cached_item:
                break
            common_prefix_tokens += item.tokens
        received.cached_tokens = round(self.token_scale * common_prefix_tokens)
        if received.purpose == "chat":
            self._cache[received.api, received.model] = items, tool_choice

    def _send_response(
        self,
        handler: RequestHandler,
        received: ReceivedRequest,
        response: FakeReply | ErrorResponse | RawResponse,
    ) -> None:
        if isinstance(response, ErrorResponse):
            body = _FORMATS[received.api].build_error_body(
                response.status, response.message, response.code
            )
            handler.send_body(json.dumps(body), response.status, _JSON_HEADERS | response.headers)
        elif isinstance(response, RawResponse):
            headers = {"content-type": response.content_type} | response.headers
            handler.send_body(response.body, response.status, headers)
        else:
            try:
                self._send_stream(handler, received, response)
            except ConnectionError:
                received.client_disconnected = True

    def _send_stream(
        self, handler: RequestHandler, received: ReceivedRequest, reply: FakeReply
    ) -> None:
        self._closed.wait(reply.header_delay_s)
        handler.start_response(
            200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
        )
        failure, chunk_count = reply.failure, 0
        for event in _FORMATS[received.api].stream_reply(received, reply, self):
            if failure and (
                event is StreamMarker.CONTENT_SENT or chunk_count == reply.fail_after_chunks
            ):
                if failure == "cut":
                    return
                if failure == "error":
                    handler.send_chunk(_FORMATS[received.api].STREAM_ERROR)
                    break
                self._block_stream(handler)
                failure = None
            if event is StreamMarker.CHUNK_SENT:
                chunk_count += 1
                self._closed.wait(reply.chunk_delay_s)
            elif event is not StreamMarker.CONTENT_SENT:
                handler.send_chunk(event)
        handler.send_chunk(b"")

    def _block_stream(self, handler: RequestHandler) -> None:
        self.stream_blocked.set()
        while not self._unblocked.is_set():
            if self._closed.is_set() or handler.has_client_disconnected(0.02):
                raise ConnectionAbortedError


@functools.cache
def _load_prompt_prefix(prompt_name: str) -> str:
    path = resources.files("leanchat.resources") / "prompts" / f"{prompt_name}.txt"
    return path.read_text(encoding="utf-8")[:40]
