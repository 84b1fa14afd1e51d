"""Classification, retry policy and redaction of provider errors."""

import json
import os
import socket
import ssl
import time
import traceback
from email.utils import formatdate

import httpx
import pytest

from leanchat.core.errors import (
    AuthenticationError,
    BadRequestError,
    ContextOverflowError,
    InvalidSignatureError,
    ProviderConnectionError,
    ProviderError,
    ToolsUnsupportedError,
    WorkspaceError,
)
from leanchat.core.parts import ImagePart, ToolCall
from leanchat.core.request import ModelRequest, RetryScheduled
from leanchat.providers.client import ProviderClient
from leanchat.providers.error_mapping import RequestInfo, map_error
from leanchat.providers.errors import ApiStatusError
from leanchat.providers.options import ConnectionOptions
from leanchat.system.http import create_http_client
from tests.providers.support import (
    HELLO_STREAM,
    KEY,
    collect_stream,
    create_assistant_message,
    create_client,
    create_model,
    create_options,
    create_response,
    create_tool_message,
    create_user_message,
)
from tests.support.tls_proxy import start_tls_proxy

REQUEST_INFO = RequestInfo(
    "work", "https://me:pass@models.test/v1/chat", KEY, "m", prompt_tokens=2000
)
QUOTA_MESSAGE = (
    "You exceeded your current quota.\n* Quota exceeded for metric: "
    "generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: {}, model: m"
)


def map_error_response(status, message="", headers=None, **fields):
    return map_error(
        ApiStatusError({"error": {"message": message, **fields}}, status, headers), REQUEST_INFO
    )


@pytest.mark.parametrize(
    ("message", "window_tokens", "sent_tokens"),
    [
        ("prompt is too long: 900 tokens > 800 maximum", 800, 900),
        ("input length and `max_tokens` exceed context limit: 700 + 200 > 800", 800, 700),
        (
            "The input token count (900) exceeds the maximum number of tokens allowed (800).",
            800,
            900,
        ),
        (
            "This model's maximum context length is 800 tokens. However, you requested 900",
            800,
            None,
        ),
        (
            "This model's maximum prompt length is 800 but the request contains 900 tokens",
            800,
            None,
        ),
        ("max_tokens=900 cannot be greater than max_model_len=max_total_tokens=800", 800, None),
        (
            "Request too large for model `m` on tokens per minute (TPM): Limit 800, Requested 900",
            800,
            None,
        ),
        (
            "Prompt contains 900 tokens, too large for model with 800 maximum context length",
            800,
            None,
        ),
        ("request (900 tokens) exceeds the available context size (800 tokens)", 800, 900),
        ("Cannot truncate prompt with n_keep (900) >= n_ctx (800)", 800, 900),
        ("Input tokens exceed the configured limit of 800 tokens.", 800, None),
        ("Trying to keep the first 900 tokens, with context length of only 800 tokens", 800, 900),
        (
            "The tokens to keep from the initial prompt is greater than the context length",
            None,
            None,
        ),
        ("Please reduce the length of the messages or completion.", None, None),
        ("the prompt is longer than the context length currently available", None, None),
        ("too_many_prompt_tokens", None, None),
        ("Range of input length should be [1, 800]", 800, None),
        ("prompt token count of 900 exceeds the limit of 800", 800, 900),
        ("total number of tokens in the prompt cannot exceed 800 - received 900", 800, 900),
        ("Input length (900) exceeds model's maximum context length (800).", 800, None),
        ("Token count exceeds the model's maximum context length of 800 tokens", 800, None),
        ("Token count exceeds the model's maximum context length of 131,072 tokens", 131072, None),
        ("This model's maximum context length is 1,048,576 tokens", 1048576, None),
        ("Prompt has 900 tokens, but the configured context size is 800 tokens", None, None),
        ("the request exceeds the available context size, try increasing it", None, None),
        ("invalid params, context window exceeds limit", None, None),
        ("model_context_window_exceeded", None, None),
        ("Context length exceeded", None, None),
        ("Prompt exceeds max length", None, None),
        ("Prompt too long", None, None),
        ("prompt too long; exceeded max context length by 100 tokens", None, None),
    ],
)
@pytest.mark.parametrize("status", [400, None])
def test_overflow_message_is_recognized(message, window_tokens, sent_tokens, status):
    mapped = map_error_response(status, message)
    assert isinstance(mapped.error, ContextOverflowError)
    assert (mapped.error.window_tokens, mapped.error.sent_tokens, mapped.max_retries) == (
        window_tokens,
        sent_tokens,
        0,
    )


def build_quota_details(quota_id, value):
    return {"details": [{"violations": [{"quotaId": quota_id, "quotaValue": str(value)}]}]}


def test_prompt_above_the_per_minute_quota_is_an_overflow():
    name = "GenerateContentPaidTierInputTokensPerModelPerMinute"
    assert map_error_response(429, **build_quota_details(name, 1000)).error.window_tokens == 1000
    assert map_error_response(429, **build_quota_details(name, 5000)).max_retries


@pytest.mark.parametrize(
    "mapped",
    [
        *(map_error_response(status) for status in (408, 409, 429, 500, 502, 503, 529)),
        map_error_response(400, headers={"x-should-retry": "true"}),
        map_error_response(None, type="overloaded_error"),
        map_error_response(None, code="server_error"),
        map_error_response(None, code="rate_limit_exceeded"),
        map_error_response(None, code=502),
        map_error_response(None, "Something broke."),
        map_error_response(
            429, "You exceeded your current quota, please check your plan and billing details"
        ),
    ],
)
def test_transient_error_is_retried(mapped):
    assert mapped.max_retries
    assert "try again" in mapped.error.message


@pytest.mark.parametrize(
    ("mapped", "expected_text"),
    [
        (map_error_response(402), "billing"),
        (map_error_response(429, code="insufficient_quota"), "billing"),
        (map_error_response(429, code="project_spend_limit_exceeded"), "billing"),
        (
            map_error_response(429, details={"error_code": "enforced_spend_limit_reached"}),
            "billing",
        ),
        (map_error_response(400, "Your credit balance is too low"), "billing"),
        (
            map_error_response(
                429, **build_quota_details("GenerateRequestsPerDayPerProjectPerModel", 20)
            ),
            "Today's quota",
        ),
        (map_error_response(429, headers={"retry-after": "600"}), "in 10 minutes"),
        (map_error_response(500, headers={"x-should-retry": "false"}), "had an error"),
        (map_error_response(500, "tools param requires --jinja flag"), "cannot use tools"),
        (map_error_response(500, "image input is not supported"), "cannot see images"),
        (map_error_response(400, "Model Not Exist"), "has no model “m”"),
        (map_error_response(404, "Specified model not found: m"), "has no model “m”"),
        (
            map_error_response(403, "Country not supported"),
            "denied access (“Country not supported”)",
        ),
        (map_error_response(400, "This image format is not supported"), "refused the request"),
        (map_error_response(413), "too large"),
        (map_error_response(422, "Odd field"), "refused the request (“Odd field”)"),
        (map_error_response(None, "No.", type="invalid_request_error"), "refused the request"),
    ],
)
def test_permanent_error_gives_advice_without_retries(mapped, expected_text):
    assert mapped.max_retries == 0
    assert expected_text in mapped.error.message


@pytest.mark.parametrize(
    ("message", "expected_class"),
    [
        (
            "Invalid `signature` in `thinking` block. The block is bound to a different",
            InvalidSignatureError,
        ),
        ("Corrupted thought signature.", InvalidSignatureError),
        (
            "Function call is missing a thought_signature in functionCall parts.",
            InvalidSignatureError,
        ),
        ("library/gemma:2b does not support tools", ToolsUnsupportedError),
        ("context_management: Extra inputs are not permitted", BadRequestError),
        ("This model does not support context_management: tool 'x' not found", BadRequestError),
        ("Incorrect API key provided", AuthenticationError),
    ],
)
def test_error_message_selects_the_exception_class(message, expected_class):
    assert type(map_error_response(400, message).error) is expected_class


def test_retry_delay_is_parsed_from_headers_and_body():
    assert (
        map_error_response(
            429, headers={"retry-after-ms": "1500", "retry-after": "9"}
        ).retry_delay_s
        == 1.5
    )
    assert map_error_response(429, headers={"retry-after": "9"}).retry_delay_s == 9
    assert (
        map_error_response(429, headers={"retry-after": formatdate(0, usegmt=True)}).retry_delay_s
        == 0
    )
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    assert map_error_response(429, headers={"retry-after": tomorrow}).max_retries == 0
    assert map_error_response(429, headers={"retry-after": "nan"}).retry_delay_s is None
    assert (
        map_error_response(
            None, "Please try again in 250ms.", code="rate_limit_exceeded"
        ).retry_delay_s
        == 0.25
    )


@pytest.mark.parametrize(
    "body",
    [
        {"detail": [{"msg": "The cause"}]},
        {"object": "error", "message": "The cause"},
        {"error": "The cause"},
        [{"error": {"message": "The cause."}}],
        {"error": {"message": "Provider error", "metadata": {"raw": '{"message": "The cause"}'}}},
        "The\ncause",
    ],
)
def test_server_message_is_extracted_from_each_body_structure(body):
    assert "(“The cause”)" in map_error(ApiStatusError(body, 400), REQUEST_INFO).error.message


def test_html_error_page_is_not_quoted():
    message = map_error(
        ApiStatusError("<html><h1>Bad gateway</h1></html>", 502), REQUEST_INFO
    ).error.message
    assert message == "“work” had an error (HTTP 502); try again shortly."


@pytest.mark.parametrize("status", [200, 302, 400, 401, 404, 429])
async def test_key_and_key_fragments_are_redacted(status):
    echo = f"Bad: Bearer {KEY}, {KEY[:12]}… and sk-li*******Vn29"
    headers = {"x-should-retry": "false", "location": f"https://x.test/{KEY}"}
    response = httpx.Response(
        status, headers=headers, json={"error": {"message": echo, "code": 400}}
    )
    request = ModelRequest(create_model("compatible"), (create_user_message("Hi"),))
    error = (
        await collect_stream(create_client(create_options(), lambda _: response), request)
    ).error
    error_text = error.details + "".join(traceback.format_exception(error))
    assert "Bad: Bearer [key]" in error_text
    assert not any(fragment in error_text for fragment in (KEY[:8], KEY[-4:], KEY[10:18]))


@pytest.mark.parametrize("key", ["sk-abc\ndef", "sk-ключ-123"])
def test_key_with_invalid_characters_is_rejected_without_being_quoted(key):
    with pytest.raises(
        AuthenticationError, match=r"^The key of “work” contains invalid characters; paste"
    ):
        create_client(create_options(), print, key)


@pytest.mark.parametrize(
    ("cause", "expected_text", "is_retried"),
    [
        (ssl.SSLCertVerificationError(), "certificate is not trusted", False),
        (ssl.SSLError(), "http or https", False),
        (socket.gaierror(), "name was not found", True),
        (ConnectionRefusedError(), "server is running", True),
    ],
)
def test_connect_error_reports_its_cause(cause, expected_text, is_retried):
    error = httpx.ConnectError("failed")
    error.__cause__ = cause
    mapped = map_error(error, REQUEST_INFO)
    assert isinstance(mapped.error, ProviderConnectionError)
    assert mapped.error.message.startswith("Cannot reach “work” at models.test: ")
    assert (expected_text in mapped.error.message, mapped.max_retries > 0) == (True, is_retried)


@pytest.mark.parametrize(
    ("rejected_json", "error_message"),
    [
        ('"stream_options"', "Unrecognized request argument supplied: stream_options"),
        ('"max_tokens"', "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        (":32000", "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        (":32000", "`max_tokens` must be less than or equal to `8192`, the maximum value"),
        (":32000", "max_tokens is too large: 32000. This model supports at most 16384 tokens"),
        (":32000", "max_tokens: 32000 > 8192, which is the maximum allowed"),
        ('"image_url"', "messages[0]: unknown variant `image_url`, expected `text`"),
        ('"json_schema"', "This response_format type is unavailable now"),
        ('"contents"},{"role":"user"', "Unexpected role 'user' after role 'tool'"),
        ('"}}]},{"role":"tool"', "The reasoning_content in the thinking mode must be passed back"),
    ],
)
async def test_rejected_feature_is_downgraded_once_and_cached(rejected_json, error_message):
    sent_bodies = []

    def handle_request(request):
        sent_bodies.append(request.content.decode())
        error = json.dumps({"error": {"message": error_message}})
        return (
            create_response(error, "application/json", 400)
            if rejected_json in sent_bodies[-1]
            else create_response(HELLO_STREAM)
        )

    model, call = create_model("compatible"), ToolCall("a", "read", {})
    history = (
        create_user_message(ImagePart("image/png", b"png")),
        create_assistant_message(model, call),
        create_tool_message(call),
        create_user_message("And?"),
    )
    client, request = (
        create_client(create_options(), handle_request),
        ModelRequest(model, history, schema={}),
    )
    first, second = (
        await collect_stream(client, request),
        await collect_stream(client, request),
    )
    assert (first.text, second.text, len(sent_bodies)) == ("Hello", "Hello", 3)
    assert [retry.delay_s for retry in first.get_events(RetryScheduled)] == [0]
    assert client.encode_request(request) == json.loads(sent_bodies[-1])


async def test_error_that_persists_after_a_downgrade_is_raised():
    response = httpx.Response(400, json={"error": {"message": "Odd stream_options"}})
    result = await collect_stream(
        create_client(create_options(), lambda _: response),
        ModelRequest(create_model("compatible"), (create_user_message("Hi"),)),
    )
    assert isinstance(result.error, BadRequestError)
    assert len(result.get_events(RetryScheduled)) == 1


async def test_request_passes_a_tls_proxy_once_its_certificate_is_trusted(tmp_path, monkeypatch):
    async def send_request():
        async with create_http_client() as http_client:
            client = ProviderClient(
                "work", create_options(base_url=f"{proxy.url}/v1"), KEY, http_client
            )
            return await collect_stream(
                client, ModelRequest(create_model("compatible"), (create_user_message("Hi"),))
            )

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with start_tls_proxy(tmp_path, lambda request: request.send_body(HELLO_STREAM)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.proxy)
        untrusted_result = await send_request()
        monkeypatch.setenv("SSL_CERT_FILE", str(proxy.authority_file))
        assert (await send_request()).text == "Hello"
    assert "certificate is not trusted" in untrusted_result.error.message
    assert not untrusted_result.events


@pytest.mark.parametrize(
    ("name", "options", "expected_name"),
    [
        ("compatible", {"base_url": "https://me:pass@models.test:8443"}, "models.test:8443"),
        ("openai", {"preset": "openai"}, "OpenAI"),
        ("work", {"preset": "openai"}, "work"),
    ],
)
async def test_error_uses_the_display_name_of_the_connection(name, options, expected_name):
    transport = httpx.MockTransport(lambda request: httpx.Response(401))
    async with httpx.AsyncClient(transport=transport) as http_client:
        with pytest.raises(AuthenticationError, match=f"^“{expected_name}” refused the key"):
            await ProviderClient(
                name, ConnectionOptions(**options), KEY, http_client
            ).probe_connection()


@pytest.mark.parametrize(
    ("status", "message", "expected_advice"),
    [
        (404, "This model models/m is no longer available to new users.", "no longer offers “m”"),
        (400, "The model `m` has been decommissioned.", "no longer offers “m”"),
        (429, QUOTA_MESSAGE.format(0), "has no quota for m; enable billing"),
        (429, "Gemini Pro Preview doesn't have a free quota tier.", "has no quota for m"),
        (400, "Gemini API free tier is not available in your country.", "enable billing"),
        (400, "You have reached your specified API usage limits.", "raise the limit"),
        (400, "You have reached your specified workspace API usage limits.", "raise the limit"),
        (429, "You have reached your API usage limits: monthly threshold.", "raise the limit"),
        (429, "Your project has exceeded its monthly spending cap.", "raise the limit"),
        (400, "Budget has been exceeded! Current cost: 5.1, Max budget: 5.0", "raise the limit"),
        (429, "Budget has been exceeded! Current cost: 5.1, Max budget: 5.0", "raise the limit"),
        (429, "Your prepayment credits are depleted.", "out of credit"),
    ],
)
def test_account_and_model_errors_give_advice_without_retries(status, message, expected_advice):
    mapped = map_error_response(status, message)
    assert expected_advice in mapped.error.message
    assert (type(mapped.error), mapped.error.remedy, mapped.max_retries) == (
        ProviderError,
        "model",
        0,
    )


@pytest.mark.parametrize(
    ("limit", "expected_advice"), [(0, "enable billing"), (20, "Today's quota")]
)
def test_zero_quota_is_distinguished_from_an_exhausted_daily_quota(limit, expected_advice):
    details = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}]
    mapped = map_error_response(429, QUOTA_MESSAGE.format(limit), details=details)
    assert expected_advice in mapped.error.message


@pytest.mark.parametrize(
    ("status", "message", "expected_advice"),
    [
        (400, "anthropic-workspace-id is required when authenticating with a key", "enter the"),
        (400, "This API key is not scoped to a workspace, so it needs a header", "enter the"),
        (400, "anthropic-workspace-id header must be a valid workspace ID.", "correct or clear"),
        (404, "Workspace `wrkspc_01` not found.", "correct or clear"),
    ],
)
def test_workspace_errors_name_the_setting(status, message, expected_advice):
    error = map_error_response(status, message).error
    assert (type(error), error.remedy) == (WorkspaceError, "connection")
    assert expected_advice in error.message
    assert "workspace_id" in error.message


@pytest.mark.parametrize("workspace_id", [KEY, "wrkspc_작업", "wrkspc_1\r\nx: y", "My team"])
def test_malformed_workspace_id_is_rejected_without_being_quoted(workspace_id):
    with pytest.raises(WorkspaceError, match="should start with wrkspc_") as raised:
        create_client(create_options("anthropic", workspace_id=workspace_id), print)
    assert workspace_id not in raised.value.message
