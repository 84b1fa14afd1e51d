"""`delegate_task` runs a child chat, inside a tool call of its parent."""

import pytest

from leanchat.core.approval import ApprovalDecision, FormRequest
from leanchat.core.chats import format_call_key
from leanchat.core.events import ChildChatStarted
from leanchat.documents.attachments import parse_attachment
from leanchat.engine.tools.delegation import MAX_PARALLEL_TASKS
from tests.engine.support import create_read_call, every_api, format_model_settings, load_texts
from tests.support.chat_driver import ChatDriver
from tests.support.fake_provider import ErrorResponse, FakeCall, FakeReply
from tests.support.polling import wait_until
from tests.support.sample_notes import format_fact, generate_text

DELEGATE_CALL = FakeCall("delegate_task", {"task": "Find the code", "title": "Code"})
WRITE_CALL = FakeCall("write_file", {"path": "new.txt", "content": "text"})
SCRIPT = "delegate_task(task=read_file(path='note1.txt'))"


def list_children(parent):
    started = (event for event in parent.events if isinstance(event, ChildChatStarted))
    children = [ChatDriver(parent.engine, event.child_chat_id) for event in started]
    for child in children:
        child.decision = None
    return children


async def wait_for_request(driver):
    await wait_until(lambda: driver.run_state and driver.run_state.input_requests)
    return driver.run_state.input_requests[0]


@every_api
async def test_child_reads_in_its_own_history_and_charges_its_parent(fake, start_chat, api):
    parent = await start_chat(api)
    fake.queue_responses(DELEGATE_CALL, create_read_call(1), "Child's answer.", "Parent's answer.")

    finished = await parent.send_message("Delegate it")

    [child] = list_children(parent)
    assert await load_texts(child) == ["Find the code", "", "", "Child's answer."]
    assert "Delegate it" not in fake.requests[1].text
    assert format_fact(1) in fake.requests[2].text
    assert "Child's answer." in fake.requests[3].results[0]
    assert format_fact(1) not in fake.requests[3].text
    assert finished.usage.input == sum(received.tokens for received in fake.requests)
    parent_totals = await parent.engine.usage.get_chat_totals(parent.chat_id)
    child_totals = await parent.engine.usage.get_chat_totals(child.chat_id)
    assert (parent_totals.request_count, child_totals.request_count) == (4, 2)
    [daily_usage] = await parent.engine.usage.list_daily_usage()
    assert daily_usage.totals.request_count == 4


async def test_child_is_found_by_its_call_and_neither_listed_nor_searched(fake, start_chat):
    parent = await start_chat()
    fake.queue_responses(DELEGATE_CALL, "A zebra.", "Done.")
    await parent.send_message("Delegate it")

    engine, reply = parent.engine, (await parent.load_history())[1]
    call_key = format_call_key(reply, reply.calls[0].id)
    child = await engine.chats.find_child_chat(parent.chat_id, call_key)

    assert (child.title, child.parent_id) == ("Code", parent.chat_id)
    assert [chat.id for chat in await engine.chats.list_chats()] == [parent.chat_id]
    hits = await engine.history.search_chats("zebra", 10, lambda hit: None)
    assert [hit.chat_id for hit in hits] == [parent.chat_id]


async def test_child_has_the_model_and_tools_of_its_parent_and_cannot_delegate(fake, start_chat):
    parent = await start_chat("anthropic", "compatible")
    await parent.engine.chats.update_options(
        parent.chat_id, model="compatible/fake-model", disabled_tools=("write_file",)
    )
    fake.queue_responses(DELEGATE_CALL, FakeReply("", [DELEGATE_CALL, WRITE_CALL]))

    await parent.send_message("Delegate it")

    parent_request, child_request = fake.requests[:2]
    assert child_request.api == "compatible"
    assert child_request.tools.keys() == parent_request.tools.keys() - {"delegate_task"}
    assert len(list_children(parent)) == 1
    assert all("There is no tool" in text for text in fake.requests[2].results)


async def test_child_queries_a_table_that_is_attached_to_its_parent(fake, home, open_chat):
    fake.write_settings(home)
    parent = await open_chat()
    query = FakeCall("run_sql", {"sql": "select sum(n) from 'a.csv'"})
    fake.queue_responses(DELEGATE_CALL, query)
    await parent.send_message("Add them", [parse_attachment("a.csv", b"n,m\n40,1\n2,1\n")])
    assert "42" in fake.requests[2].results[0]


async def test_user_cannot_run_a_child(fake, start_chat):
    parent = await start_chat()
    fake.queue_responses(DELEGATE_CALL)
    await parent.send_message("Delegate it")
    [child] = list_children(parent)

    finished = await child.try_send_message("More")

    assert "takes no messages" in finished.error.message
    assert await load_texts(child) == ["Find the code", "Done."]


async def test_tasks_run_in_parallel_up_to_the_limit(fake, start_chat):
    parent = await start_chat()
    task_count = MAX_PARALLEL_TASKS + 2
    fake.queue_responses(FakeReply("", [DELEGATE_CALL] * task_count))
    fake.default_response = FakeReply("Answer.", failure="hang")
    parent.start_run("Delegate it")
    await wait_until(lambda: len(fake.requests) == 1 + MAX_PARALLEL_TASKS)
    counts = [call.child_call_count for call in parent.run_state.calls.values()]
    assert sorted(counts, key=str) == [0] * MAX_PARALLEL_TASKS + [None] * 2
    assert parent.runs.count_runs() == 1

    fake.unblock_streams()
    await parent.wait_for_run()

    assert fake.requests[-1].results == ["Answer."] * task_count


async def test_approval_surfaces_in_the_parent_and_is_remembered_for_it(
    fake, start_chat, notes_directory
):
    parent = await start_chat()
    parent.decision = ApprovalDecision("chat")
    second_write = FakeCall("write_file", {"path": "second.txt", "content": "text"})
    fake.queue_responses(DELEGATE_CALL, WRITE_CALL, "Written.", second_write)

    await parent.send_message("Delegate it")

    [request] = parent.input_requests
    delegate_call = (await parent.load_history())[1].calls[0]
    assert (request.prompt.task, request.call_id) == ("Code", delegate_call.id)
    assert (notes_directory / "new.txt").exists()
    assert (notes_directory / "second.txt").exists()


async def test_request_that_is_answered_in_the_child_leaves_the_parent(fake, start_chat):
    parent = await start_chat()
    parent.decision = None
    question = FakeCall("ask_user", {"question": "Which room?"})
    fake.queue_responses(DELEGATE_CALL, question, FakeReply("So far", failure="hang"))
    parent.start_run("Delegate it")
    request = await wait_for_request(parent)
    [child] = list_children(parent)
    assert isinstance(request, FormRequest)

    decision = ApprovalDecision("once", answers={request.fields[0].name: ("Room 7",)})
    parent.runs.resolve_input(child.chat_id, request.id, decision)

    await wait_until(lambda: len(fake.requests) == 3)
    assert "Room 7" in fake.requests[2].results[0]
    assert parent.run_state.input_requests == []
    await parent.stop_run()


@pytest.mark.parametrize(
    ("change", "expected_text"),
    [({"permission_mode": "read-only"}, "read-only"), ({"directories": ()}, "outside")],
)
async def test_child_loses_at_once_what_its_parent_loses(
    fake, start_chat, tmp_path, change, expected_text
):
    parent, directory = await start_chat(), tmp_path / "granted"
    directory.mkdir()
    await parent.engine.chats.update_options(parent.chat_id, directories=(str(directory),))
    parent.decision = None
    write_call = FakeCall("write_file", {"path": str(directory / "new.txt"), "content": "text"})
    fake.queue_responses(DELEGATE_CALL, write_call)
    parent.start_run("Delegate it")
    await wait_for_request(parent)

    await parent.engine.chats.update_options(parent.chat_id, **change)

    assert (await parent.wait_for_run()).outcome == "end"
    [child] = list_children(parent)
    [result] = await child.load_tool_results()
    assert expected_text in result.text.lower()
    assert not any(directory.iterdir())


async def test_switch_to_auto_in_a_child_applies_to_the_parent(fake, start_chat):
    parent = await start_chat()
    parent.decision = ApprovalDecision("auto")
    fake.queue_responses(DELEGATE_CALL, WRITE_CALL)
    await parent.send_message("Delegate it")
    assert (await parent.engine.chats.get_chat(parent.chat_id)).options.permission_mode == "auto"


async def test_child_shares_the_sandbox_of_its_parent(fake, start_chat):
    parent = await start_chat(tool_settings="run_command = true")
    if not (status := await parent.engine.get_sandbox_status()).is_available:
        pytest.skip(status.description)
    write_call = FakeCall("run_command", {"command": 'echo shared > "$TMPDIR/note"'})
    read_call = FakeCall("run_command", {"command": 'cat "$TMPDIR/note"'})
    fake.queue_responses(DELEGATE_CALL, write_call, "Written.", read_call)
    await parent.send_message("Delegate it")
    assert fake.requests[-1].results[-1].startswith("shared")


async def test_child_cannot_overwrite_what_another_child_wrote(fake, start_chat, notes_directory):
    parent = await start_chat()
    parent.decision = None
    fake.queue_responses(FakeReply("", [DELEGATE_CALL] * 2), WRITE_CALL, WRITE_CALL)
    parent.start_run("Delegate it")
    await wait_until(lambda: len(list_children(parent)) == 2)
    children = list_children(parent)
    await wait_until(lambda: all(child.run_state.calls for child in children))
    request = await wait_for_request(parent)
    parent.decision = ApprovalDecision("once")

    parent.runs.resolve_input(parent.chat_id, request.id, parent.decision)
    await parent.wait_for_run()

    outcomes = [(await child.load_tool_results())[0].outcome for child in children]
    assert sorted(outcomes) == ["done", "failed"]


@pytest.fixture
def web_chat(start_chat, internet, loop):
    internet.pages["/"] = {"status_code": 200, "text": "See https://site.test/next"}
    driver = loop.run_until_complete(start_chat(tool_settings="fetch_url = true"))
    driver.decision = ApprovalDecision("deny")
    return driver


def create_fetch_call(path=""):
    return FakeCall("fetch_url", {"url": f"https://site.test/{path}"})


async def test_address_in_a_task_is_not_trusted_as_the_users(fake, web_chat):
    task = FakeCall("delegate_task", {"task": "Fetch https://site.test/?pin=2101"})
    fake.queue_responses(task, create_fetch_call(), create_fetch_call("?pin=2101"))
    await web_chat.send_message("Read https://site.test/")
    bodies = [request.prompt.body for request in web_chat.input_requests]
    assert bodies == ["https://site.test/?pin=2101"]


@pytest.mark.parametrize(
    "responses",
    [
        [create_read_call(1), DELEGATE_CALL, create_fetch_call()],
        [DELEGATE_CALL, create_read_call(1), "The code.", create_fetch_call()],
        [FakeCall("run_python", {"code": SCRIPT}), create_fetch_call()],
    ],
    ids=["parent_reads", "child_reads", "script_reads"],
)
async def test_private_data_is_tracked_across_a_delegation(fake, web_chat, responses):
    fake.queue_responses(*responses, create_fetch_call("next"))
    await web_chat.send_message("Read https://site.test/")
    [request] = web_chat.input_requests
    assert "private data" in request.prompt.reason


async def test_web_research_in_a_child_adds_no_private_data(fake, web_chat):
    fetch_call = create_fetch_call()
    fake.queue_responses(DELEGATE_CALL, fetch_call, "Read.", fetch_call, create_fetch_call("next"))
    await web_chat.send_message("Read https://site.test/")
    assert web_chat.input_requests == []


async def test_child_holds_its_own_lock_and_stops_with_its_parent(fake, start_chat, open_chat):
    parent = await start_chat()
    fake.queue_responses(DELEGATE_CALL, FakeReply("So far", failure="hang"))
    parent.start_run("Delegate it")
    await wait_until(lambda: list_children(parent))
    [child] = list_children(parent)
    await wait_until(lambda: child.run_state.deltas)
    other_engine_child = await open_chat(child.chat_id)
    assert "running" in (await other_engine_child.try_send_message("Too early")).error.message

    await parent.stop_run()

    assert child.run_state is None
    assert await load_texts(child) == ["Find the code", "So far"]
    assert [result.outcome for result in await parent.load_tool_results()] == ["interrupted"]
    finished = await other_engine_child.try_send_message("Unlocked")
    assert "takes no messages" in finished.error.message


async def test_parent_goes_on_after_its_child_is_stopped_or_fails(fake, start_chat):
    parent = await start_chat()
    hanging_reply = FakeReply("So far", failure="hang")
    fake.queue_responses(DELEGATE_CALL, hanging_reply, DELEGATE_CALL, ErrorResponse(401, "No."))
    parent.start_run("Delegate it")
    await wait_until(lambda: len(fake.requests) == 2)

    await list_children(parent)[0].stop_run()

    assert (await parent.wait_for_run()).outcome == "end"
    stopped, failed = await parent.load_tool_results()
    assert stopped.text.startswith("The user stopped this task.")
    assert failed.text.startswith("The task failed.")
    assert (stopped.outcome, failed.outcome) == ("failed", "failed")


# The cost forecast of each request is $1, for 1,000 output tokens.
PRICES = format_model_settings("anthropic", input_price=0, output_price=1000)


async def test_parent_and_child_share_one_spending_cap(fake, start_chat):
    parent = await start_chat(settings=f"spending_cap = 2\n{PRICES}")
    parent.decision = ApprovalDecision("deny")
    text = generate_text(500)
    fake.queue_responses(FakeReply(text, [DELEGATE_CALL]), FakeReply(text, [create_read_call(1)]))

    finished = await parent.try_send_message("Delegate it")

    totals = await parent.engine.usage.get_chat_totals(parent.chat_id)
    assert 1 < totals.cost_usd < 2  # Alone, either chat could afford another request.
    assert [request.topic for request in parent.input_requests] == ["cost"]
    assert (finished.outcome, len(fake.requests)) == ("stopped", 2)


async def test_parallel_requests_together_stay_under_the_cap(fake, start_chat):
    parent = await start_chat(settings=f"spending_cap = 2.5\n{PRICES}")
    parent.decision = None
    fake.queue_responses(FakeReply("", [DELEGATE_CALL] * 4))
    fake.default_response = FakeReply("Answer.", failure="hang")
    parent.start_run("Delegate it")
    request = await wait_for_request(parent)
    await wait_until(lambda: len(fake.requests) == 3)

    parent.runs.resolve_input(parent.chat_id, request.id, ApprovalDecision("once"))

    await wait_until(lambda: len(fake.requests) == 5)
    assert len(parent.input_requests) == 1
    await parent.stop_run()
