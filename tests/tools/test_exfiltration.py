import asyncio

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.messages import Message
from leanchat.core.parts import Citation, FilePart, OpaquePart, TextPart, ToolCall, ToolResult
from tests.support.mcp_servers.edge_case_server import create_edge_case_config

INDEX_URL = "https://site.test/"
LINKS = [f"https://site.test/{digit}" for digit in range(3)]


@pytest.fixture(autouse=True)
def set_up_chat(harness, internet):
    harness.options |= {"fetch_url": True, "web_search": True, "run_command": True}
    harness.options |= {"search_service": "searxng", "search_url": "https://search.test"}
    internet.pages["/"] = {"status_code": 200, "text": " ".join(LINKS)}
    internet.pages["/search"] = {"status_code": 200, "json": {"results": []}}
    harness.add_user_message(f"Read {INDEX_URL}")
    harness.create_file("pin.txt", "2101")


async def load_page_and_file(harness):
    await harness.call_expecting_success("fetch_url", url=INDEX_URL)
    await harness.call_expecting_success("read_file", path="pin.txt")


@pytest.mark.parametrize("source", ["file", "listing", "attachment", "failed_command", "server"])
async def test_fetch_and_search_prompt_once_a_chat_has_private_data_and_web_content(
    harness, internet, source
):
    await harness.call_expecting_success("fetch_url", url=INDEX_URL)
    match source:
        case "file":
            await harness.call_expecting_success("read_file", path="pin.txt")
        case "listing":
            await harness.call_expecting_success("list_files")
        case "attachment":
            harness.history.append(Message("user", (FilePart("pin.txt", "text/plain", "2101"),)))
        case "failed_command":
            await harness.call_expecting_error("run_command", command="cat pin.txt; exit 1")
        case "server":
            await harness.start_servers(s=create_edge_case_config())
            await harness.call_expecting_success("s__echo")
    harness.decision = ApprovalDecision("deny")
    assert (await harness.call_tool("fetch_url", url=LINKS[2])).outcome == "denied"
    assert (await harness.call_tool("web_search", query="2101")).outcome == "denied"
    assert [prompt.body for prompt in harness.prompts[-2:]] == [LINKS[2], "2101"]
    assert len(internet.requests) == 1


@pytest.mark.parametrize(
    "part", [TextPart("A fact.", (Citation(LINKS[0]),)), OpaquePart({}, "Searched the web")]
)
async def test_provider_search_counts_as_web_content(harness, part):
    await harness.call_expecting_success("read_file", path="pin.txt")
    harness.history.append(Message("assistant", (part,)))
    await harness.call_expecting_success("web_search", query="2101")
    assert len(harness.prompts) == 1


async def test_deferred_fetch_counts_as_web_content(harness):
    call = ToolCall("deferred", "call_tool", {"name": "fetch_url", "arguments": {}})
    harness.history.append(Message("assistant", (call,)))
    harness.history.append(Message("tool", (ToolResult("deferred", "call_tool", "A page."),)))
    await harness.call_expecting_success("read_file", path="pin.txt")
    await harness.call_expecting_success("web_search", query="2101")
    assert len(harness.prompts) == 1


async def test_single_source_or_a_url_from_the_user_needs_no_approval(harness):
    await harness.call_expecting_success("read_file", path="pin.txt")
    await harness.call_expecting_success("web_search", query="first")
    await harness.call_expecting_success("fetch_url", url=INDEX_URL)
    del harness.history[1:]
    await harness.call_expecting_success("fetch_url", url=INDEX_URL)
    await harness.call_expecting_success("fetch_url", url=LINKS[0])
    await harness.call_expecting_success("web_search", query="second")
    assert harness.prompts == []


async def test_remembered_host_does_not_cover_private_data(harness):
    harness.decision = ApprovalDecision("always")
    await harness.call_expecting_success("fetch_url", url="https://site.test/unlinked")
    await load_page_and_file(harness)
    harness.decision = ApprovalDecision("deny")
    assert (
        await harness.call_tool("fetch_url", url="https://site.test/?pin=2101")
    ).outcome == "denied"


@pytest.mark.parametrize("choice", ["chat", "always"])
async def test_approval_is_remembered_for_one_chat_only(harness, choice):
    await load_page_and_file(harness)
    harness.decision = ApprovalDecision(choice)
    for url in LINKS:
        await harness.call_expecting_success("fetch_url", url=url)
    await harness.call_expecting_success("web_search", query="2101")
    [prompt] = harness.prompts
    assert prompt.scope_label and not prompt.allows_always
    harness.chat_id = "chat-2"
    await harness.call_expecting_success("fetch_url", url=LINKS[0])
    assert len(harness.prompts) == 2


async def test_approval_for_the_chat_does_not_cover_an_unlinked_url(harness, internet):
    unlinked_url = "https://other.test/?pin=2101"

    async def decide_prompt(prompt):
        if prompt.body == LINKS[0]:
            return ApprovalDecision("chat")
        return ApprovalDecision("deny") if prompt.allows_always else await asyncio.Future()

    await load_page_and_file(harness)
    harness.decision = decide_prompt
    results = await asyncio.gather(
        harness.call_tool("fetch_url", url=unlinked_url),
        harness.call_tool("fetch_url", url=LINKS[0]),
    )
    assert [(result.outcome, result.allowed_by) for result in results] == [
        ("denied", None),
        ("done", "chat"),
    ]


@pytest.mark.parametrize(
    "host", ["10.0.0.1", "127.1", "0x7f.1", "[fd00::1]", "localhost:3000", "wiki.internal", "nas"]
)
async def test_private_host_is_rejected_without_a_prompt(harness, internet, host):
    assert "private network" in await harness.call_expecting_error(
        "fetch_url", url=f"http://{host}/"
    )
    assert (harness.prompts, internet.requests) == ([], [])


async def test_denied_host_is_never_resolved(harness, internet):
    harness.decision = ApprovalDecision("deny")
    assert (
        await harness.call_tool("fetch_url", url="https://2101.other.test/")
    ).outcome == "denied"
    assert internet.resolved_hosts == []
