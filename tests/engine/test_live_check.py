"""The live check, against the fake provider with each behavior broken in turn, and real servers."""

import re

import pytest

from leanchat.core.errors import AuthenticationError, LeanchatError
from leanchat.engine.diagnostics.live_check_report import anonymize_error
from leanchat.engine.runs.cost_tracker import SpendingCapError
from tests.support.cli_runner import run_cli
from tests.support.fake_provider import ErrorResponse, FakeCall, FakeReply
from tests.support.fake_provider.provider import APIS

COUNTING_REPLY = ", ".join(map(str, range(1, 31)))
CALLS = [FakeCall("read_record", {"number": 391}), FakeCall("read_record", {"number": 899})]
SIGNATURE_ERROR = ErrorResponse(400, "Invalid `signature` in `thinking` block.")


def script_replies(fake, counting_reply=COUNTING_REPLY, calls=CALLS, later_responses=()):
    fake.queue_responses(
        FakeReply(counting_reply),
        FakeReply("Reading.", calls, reasoning="391 and 899."),
        *later_responses,
    )


def report_tokens(**counts):
    """Return a scripted reply whose usage has these fields of `ReceivedRequest` overridden."""

    def create_reply(request):
        vars(request).update(counts)
        return "OK"

    return create_reply


async def check_model(engine):
    check = await engine.prepare_live_check(engine.settings.value.model)
    return {finding.assumption: finding.status for finding in (await check.run_checks()).findings}


@pytest.fixture
def run_check(home, fake, open_chat):
    async def get_statuses(api="anthropic", extra_toml=""):
        fake.write_settings(home, api, extra_toml=extra_toml)
        return await check_model((await open_chat()).engine)

    return get_statuses


def get_failures(statuses):
    return [assumption for assumption, status in statuses.items() if status == "failed"]


@pytest.mark.parametrize("api", APIS)
async def test_every_assumption_holds_on_a_correct_provider(run_check, fake, api):
    script_replies(fake)
    assert set((await run_check(api)).values()) == {"held"}
    assert len(fake.requests) == 5
    assert bool(fake.requests[-1].cleared_result_count) == (api == "anthropic")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ({"counting_reply": [COUNTING_REPLY]}, "streaming"),
        ({"calls": CALLS[:1]}, "parallel_calls"),
        ({"calls": []}, "parallel_calls"),
        ({"calls": [CALLS[0], FakeCall("read_record", '{"number": ')]}, "parallel_calls"),
        (
            {"later_responses": [ErrorResponse(400, "Tool results are not supported.")]},
            "tool_results",
        ),
        ({"later_responses": [report_tokens(tokens=2048, cached_tokens=0)]}, "tool_results"),
        ({"later_responses": [SIGNATURE_ERROR]}, "reasoning"),
        ({"later_responses": ["OK", report_tokens(cached_tokens=0)]}, "cache"),
        ({"later_responses": ["OK", "OK", report_tokens(cleared_tokens=0)]}, "clearing"),
    ],
)
async def test_broken_behavior_fails_only_its_assumption(run_check, fake, script, expected):
    script_replies(fake, **script)
    assert get_failures(await run_check()) == [expected]


@pytest.mark.parametrize("behavior", ["ignores", "refuses"])
async def test_broken_server_clearing_fails(run_check, fake, behavior):
    fake.server_clearing = behavior
    script_replies(fake)
    assert get_failures(await run_check()) == ["clearing"]


async def test_missing_usage_fails(run_check, fake):
    fake.token_scale = 0
    script_replies(fake)
    statuses = await run_check("compatible")
    assert get_failures(statuses) == ["usage"]
    assert statuses["clearing"] == "not applicable"


async def test_model_without_tools_has_only_the_other_checks(run_check, fake):
    fake.queue_responses(COUNTING_REPLY)
    extra_toml = "[connections.anthropic.models.fake-model]\ntools = false"
    statuses = await run_check(extra_toml=extra_toml)
    assert [name for name in statuses if statuses[name] == "held"] == [
        "streaming",
        "usage",
        "cache",
    ]
    assert not get_failures(statuses)


@pytest.mark.parametrize("cap_usd", [0.0001, 0.02])
async def test_check_over_the_spending_cap_sends_nothing(run_check, fake, cap_usd):
    with pytest.raises(SpendingCapError):
        await run_check(extra_toml=f"spending_cap = {cap_usd}")
    assert fake.requests == []


async def test_missing_key_is_an_error_and_not_a_finding(home, open_chat, fake):
    fake.write_settings(
        home, extra_toml=f'[connections.other]\nbase_url = "{fake.url}"\nkey_env = "UNSET_KEY"'
    )
    check = await (await open_chat()).engine.prepare_live_check("other/model")
    with pytest.raises(AuthenticationError, match="UNSET_KEY is not set"):
        await check.run_checks()


def test_command_states_the_cost_first_and_stores_no_chat(fake, home):
    fake.write_settings(home)
    script_replies(fake)
    lines = run_cli("doctor", "--live", "anthropic/fake-model").stdout.splitlines()
    expected_usd, spent_usd = (
        float(re.search(r"\$([\d.]+\d)", lines[index])[1]) for index in (0, -1)
    )
    assert 0 < spent_usd <= expected_usd < 0.1
    assert [line.split()[0] for line in lines[2:-1]] == ["held"] * 7
    assert re.search(r"cleared_input_tokens [1-9]", lines[-2])
    assert run_cli("chats").stdout == ""


def test_report_of_a_failure_is_safe_to_paste(fake, home):
    fake.write_settings(home)
    fake.queue_responses(
        ErrorResponse(400, f"Key {fake.key} of org-4f9a8b7c6d5e is blocked at {fake.url}/v1.")
    )
    output = run_cli("doctor", "--live", "anthropic/fake-model", status=1).stdout
    assert "is blocked" in output
    assert not any(text in output for text in (fake.key, "4f9a8b7c6d5e", "127.0.0.1"))


@pytest.mark.parametrize(
    "text",
    [
        "https://user:password@llm.example.org/v1",
        "llm.example.org:8443",
        "192.0.2.7:8080",
        "[2001:db8::7]:8080",
        "user@example.org",
        "/home/user/model.gguf",
        r"C:\Users\user\model.gguf",
        "“Work account”",
        "org-AbCdEfGhIjKlMnOpQrSt",
        "gpu-box:8000",
        "workstation",
        "wrkspc_01JwQvzr7rXLA5AGx3HKfFUJ",
    ],
)
def test_identifying_text_is_removed_from_errors(text):
    error = LeanchatError(f"Error 429 from {text} today.")
    assert anonymize_error(error, "workstation") == "Error 429 from [hidden] today."


def test_truncation_leaves_no_part_of_an_identifier():
    for padding_length in range(180, 200):
        error = LeanchatError("a " * padding_length + "alice.smith@example.org")
        assert "alice" not in anonymize_error(error)


def test_server_message_is_quoted_once():
    error = LeanchatError("Refused (“no tools”).", details="HTTP 400: no tools")
    assert anonymize_error(error) == "Refused. HTTP 400: no tools"


@pytest.fixture(params=["real_model", "ollama"])
def real_server(request):
    return request.getfixturevalue(request.param)


async def test_real_servers_pass_the_protocol_checks(real_server, home, open_chat):
    real_server.write_settings(home)
    engine = (await open_chat()).engine
    statuses = await check_model(engine)
    # Whether a model this small makes two calls at once says nothing about its server.
    assert set(get_failures(statuses)) <= {"parallel_calls"}
    assert [statuses[name] for name in ("usage", "tool_results", "clearing")] == ["held"] * 3
