"""Pagination, clearing, saving modes, placeholders, trimming and tool deferral."""

import re
from dataclasses import replace

import pytest

from leanchat.context import manual_edits
from leanchat.context.page_budget import compute_page_budget
from leanchat.context.tool_deferral import CALL_TOOL, FIND_TOOLS, RECALL
from leanchat.core.edits import ClearEdit
from leanchat.core.parts import FilePart, TextPart, ToolCall
from leanchat.core.text import extract_searchable_text
from leanchat.core.tokens import estimate_tokens
from tests.context.simulated_chat import (
    IMAGE,
    READ_TOOL,
    SimulatedChat,
    create_model,
    create_tool,
    generate_text,
    list_reasoning_positions,
)


def get_clear_causes(chat):
    return {edit.cause for edit in chat.edits if isinstance(edit, ClearEdit)}


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("line_end", ["\n", " "])
def test_huge_result_is_sent_as_head_tail_and_reference(native, line_end):
    chat = SimulatedChat(create_model(131_072, native_clearing=native))
    text = "FIRST " + f"a row of the export{line_end}" * 500_000 + "LAST"
    [result] = chat.run_round(text, outcome="failed")
    chat.add_text_reply()
    page = chat.get_sent_text(result)
    assert page.startswith("FIRST") and page.endswith("LAST")
    assert chat.last_plan.size.limit / 6 < estimate_tokens(page) <= chat.last_plan.size.limit / 4
    assert chat.sent_messages[result - 1].result.is_error
    assert chat.last_plan.route == ("native" if native else "client")
    message_edit = chat.edit_state.get_message_edit(chat.history[result - 1])
    assert (message_edit.kind, message_edit.text) == ("shortened", page)

    marker = re.search(r"\n\[Part of [\d.]+M tokens; recall ref=m3 offset=(\d+)\]", page)
    assert page[: marker.start()] == text[: int(marker[1])]


def test_page_is_at_most_64k_and_result_within_page_budget_is_whole():
    chat = SimulatedChat(create_model(1_000_000), trigger=10**6)
    [large] = chat.run_round(70_000)
    [page] = chat.run_round(int(compute_page_budget(chat.last_plan, chat.history, 1).max_tokens))
    chat.add_text_reply()
    assert 55_000 < estimate_tokens(chat.get_sent_text(large)) <= 64_000
    assert chat.is_sent_whole(page)


def test_parallel_results_share_half_the_budget_and_small_ones_stay_whole():
    chat = SimulatedChat(create_model(32_768))
    small, *large = chat.run_round(300, *[5000] * 24)
    chat.add_text_reply()
    assert chat.is_sent_whole(small)
    assert all("recall ref=" in chat.get_sent_text(position) for position in large)
    assert 0.4 < chat.last_plan.size.results / chat.last_plan.size.limit < 0.52


def test_attachment_is_paginated_only_if_it_cannot_fit():
    def send_attachment(tokens):
        chat = SimulatedChat(create_model(32_768))
        chat.add_user_message(
            "What is this about?", FilePart("a.txt", "text/plain", generate_text(tokens))
        )
        chat.add_text_reply()
        return chat

    fits, too_large = send_attachment(23_000), send_attachment(40_000)
    assert fits.is_sent_whole(1) and not fits.last_plan.shortens_input
    assert too_large.last_plan.shortens_input
    page = too_large.get_sent_text(1)
    marker = re.search(r"\n\[Part of 40k tokens; recall ref=m1 offset=(\d+)\]", page)
    assert page.startswith("What is this about?\n\na.txt\n")
    assert extract_searchable_text(too_large.history[0])[: int(marker[1])].endswith(
        page[100 : marker.start()]
    )

    too_large.add_user_message()
    assert not too_large.create_plan().shortens_input


def test_clearing_pass_clears_all_stale_results_and_keeps_the_prefix_stable():
    chat = SimulatedChat(trigger=24_000, keep=1)
    invalidating_rounds, before = [], ()
    for number in range(60):
        chat.run_round(900)
        if chat.sent_messages[: len(before)] != before:
            invalidating_rounds.append(number)
        before = chat.sent_messages
    assert len(invalidating_rounds) == 2
    assert max(chat.prompt_sizes) <= 24_000
    assert get_clear_causes(chat) == {"trigger"}


def test_newest_result_tokens_are_protected_beyond_keep():
    chat = SimulatedChat(keep=0)
    results = chat.run_rounds(41, 2450)
    chat.add_text_reply()
    assert chat.list_cleared_positions() == results[:-4]


@pytest.mark.parametrize("native", [True, False])
def test_clearing_waits_until_it_frees_a_tenth_of_the_trigger(native):
    chat = SimulatedChat(create_model(native_clearing=native), trigger=20_000, keep=0)
    chat.add_user_message(generate_text(25_000))
    while not chat.list_cleared_positions():
        chat.run_round(400)
    assert 2000 <= 400 * len(chat.list_cleared_positions()) < 4000


@pytest.mark.parametrize("native", [True, False])
def test_only_the_limit_overrides_keep(native):
    chat = SimulatedChat(create_model(32_768, native_clearing=native), trigger=1000, keep=1000)
    chat.run_rounds(14, 2000)
    assert chat.list_cleared_positions() == []
    chat.run_rounds(2, 2000)
    assert chat.list_cleared_positions()
    assert chat.edit_state.summary is None


@pytest.mark.parametrize("native", [True, False])
def test_only_restore_all_restores_cleared_results(native):
    chat = SimulatedChat(create_model(native_clearing=native), trigger=5000)
    results = chat.run_rounds(10, 1000)
    cleared = chat.list_cleared_positions()
    chat.update_options(trigger=100_000, keep=50)
    chat.run_round(10)
    assert cleared and not any(map(chat.is_sent_whole, cleared))

    chat.edits += manual_edits.restore_all(chat.history, chat.edits)
    chat.add_text_reply()
    assert all(map(chat.is_sent_whole, results))
    assert chat.list_cleared_positions() == []


def test_oldest_arguments_are_shortened_if_clearing_leaves_the_request_near_the_trigger():
    chat = SimulatedChat()
    while not chat.list_cleared_positions():
        chat.run_round(500, arguments={"text": generate_text(2500)})
    calls = [message.position for message in chat.history[:-2] if message.calls]
    assert "recall ref=m2" in chat.get_sent_text(calls[0])
    assert all(map(chat.is_sent_whole, calls[len(calls) // 4 :]))


def test_placeholder_has_reference_size_preview_and_otherwise_invisible_terms():
    chat = SimulatedChat(trigger=0, keep=0)
    chat.add_user_message("Look at already_named.")
    names = "already_named rare_name https://example.org/a?b=1, 보고서.pdf " + "loadConfig " * 3
    [first] = chat.run_round(f"Opening words\n{generate_text(1000)} {names}")
    [second] = chat.run_round(f"{generate_text(1000)} loadConfig 20270104")
    chat.run_rounds(2, 10)
    preview, index = chat.get_sent_text(first).split("\nNames: ")
    assert preview.startswith("[Cleared 1k tokens; recall ref=m3] Opening words ")
    assert index == "loadConfig rare_name https://example.org/a?b=1 보고서.pdf"
    assert chat.get_sent_text(second).endswith("…\nNames: 20270104")


def test_placeholder_index_is_small_and_never_changes():
    chat = SimulatedChat(trigger=0, keep=0)
    [result] = chat.run_round(" ".join(f"name_{number}" for number in range(1000)))
    chat.run_rounds(2, 10)
    placeholder = chat.get_sent_text(result)
    index = placeholder.split("\nNames: ")[1]
    assert 0.05 < estimate_tokens(index) / chat.history[result - 1].tokens <= 0.12
    chat.model = create_model(id="other")
    chat.run_rounds(5, 1000)
    assert chat.get_sent_text(result) == placeholder


def test_recall_is_declared_with_other_tools_or_after_the_first_edit():
    with_tools, without_tools = SimulatedChat(), SimulatedChat(create_model(8192), tools=())
    for chat in (with_tools, without_tools):
        chat.add_user_message()
        chat.add_text_reply()
    assert with_tools.last_plan.request.tools == (READ_TOOL, RECALL)
    assert without_tools.last_plan.request.tools == ()
    without_tools.add_user_message(generate_text(20_000))
    assert without_tools.create_plan().request.tools == (RECALL,)
    without_tools.model = create_model(8192, tools=False)
    assert without_tools.create_plan().request.tools == ()


def test_long_arguments_are_trimmed_near_the_limit():
    chat = SimulatedChat(create_model(32_768))
    arguments = {
        "path": "a.txt",
        "text": generate_text(3000),
        "edits": [{"new": generate_text(500)}],
    }
    chat.run_rounds(7, "Written.", arguments=arguments)
    assert chat.edits == ()
    chat.run_rounds(3, "Written.", arguments=arguments)
    old, latest = (
        chat.sent_messages[1].calls[0].arguments,
        chat.sent_messages[-2].calls[0].arguments,
    )
    assert old["path"] == "a.txt"
    assert "recall ref=m2" in old["text"] and "recall ref=m2" in old["edits"][0]["new"]
    assert latest == arguments
    assert chat.edit_state.get_message_edit(chat.history[1]).kind == "shortened"
    assert chat.edit_state.summary is None


def test_only_reasoning_of_earlier_turns_is_dropped():
    chat = SimulatedChat(create_model(32_768))
    chat.run_rounds(5, "Seen.", reasoning=generate_text(4000))
    turn = chat.add_user_message()
    chat.run_rounds(4, "Seen.", reasoning=generate_text(4000))
    reasoning_positions = list_reasoning_positions(chat.sent_messages)
    assert reasoning_positions == [turn + 1, turn + 3, turn + 5]
    assert chat.edit_state.summary is None


def test_server_keeps_clearing_arguments_and_reasoning_once_started():
    chat = SimulatedChat(create_model(32_768, native_clearing=True), trigger=3000, keep=1)
    chat.run_rounds(4, 1000)
    chat.run_rounds(12, 200, arguments={"text": generate_text(3000)})
    options = chat.last_plan.request.server_clearing
    assert (options.clear_inputs, options.clear_reasoning) == (True, False)
    for _ in range(10):
        chat.add_user_message()
        chat.run_round(200, reasoning=generate_text(4000))
    options = chat.last_plan.request.server_clearing
    assert (options.clear_inputs, options.clear_reasoning) == (True, True)


def test_server_clears_arguments_when_results_free_too_little():
    chat = SimulatedChat(create_model(native_clearing=True), trigger=20_000)
    chat.run_rounds(25, 1000, arguments={"text": generate_text(300)})
    assert chat.list_cleared_positions() and not chat.edit_state.server_clearing.inputs
    chat.run_rounds(60, 1000, arguments={"text": generate_text(300)})
    assert chat.edit_state.server_clearing.inputs
    assert max(chat.prompt_sizes) <= 21_000


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("limit", [{"max_images": 4}, {"max_request_bytes": 700_000}])
def test_old_images_are_omitted_at_the_provider_limit(native, limit):
    chat = SimulatedChat(create_model(native_clearing=native, **limit))
    image = replace(IMAGE, data=bytes(100_000))
    for _ in range(10):
        chat.add_user_message("And this?", image)
        chat.add_text_reply()
        with_image = [message.position for message in chat.sent_messages if image in message.parts]
        assert len(with_image) <= 5 - ("max_images" in limit)
        assert with_image[-1] == len(chat.history) - 1
    assert chat.get_sent_text(1) == "And this?\n[Left out of m1 to make room: images]"


def test_pdfs_over_the_page_limit_lose_the_oldest_page_images():
    chat = SimulatedChat(create_model(1_000_000, pdf=True, max_pdf_pages=100))
    for _ in range(2):
        chat.add_user_message(
            "Read.", FilePart("a.pdf", "application/pdf", generate_text(9000), b"%PDF", pages=60)
        )
        chat.add_text_reply()
    files = [
        part
        for message in chat.sent_messages
        for part in message.parts
        if isinstance(part, FilePart)
    ]
    assert [(file.data, file.text) for file in files] == [
        (b"", generate_text(9000)),
        (b"%PDF", generate_text(9000)),
    ]


@pytest.mark.parametrize(("window", "count"), [(4096, 300), (8192, 150), (1_000_000, 70)])
def test_many_tools_are_deferred(window, count):
    many = tuple(create_tool(number) for number in range(count))
    chat = SimulatedChat(create_model(window), tools=(READ_TOOL, *many))
    for _ in range(20):
        chat.run_round(1000)
        assert chat.last_plan.request.tools == (READ_TOOL, FIND_TOOLS, CALL_TOOL, RECALL)
    assert chat.last_plan.deferred_tools == many


def test_tools_within_a_quarter_of_the_limit_are_declared():
    chat = SimulatedChat(
        create_model(8192), tools=tuple(create_tool(number) for number in range(4))
    )
    chat.add_user_message()
    assert (chat.create_plan().request.tools, chat.create_plan().deferred_tools) == (
        (*chat.tools, RECALL),
        (),
    )


@pytest.mark.parametrize("change", ["clearing", "system", "tools", "off"])
def test_changed_prefix_drops_signed_reasoning_permanently(change):
    chat = SimulatedChat(create_model(binds_reasoning=True))
    chat.run_rounds(8, 1000)
    assert chat.edits == ()
    end = len(chat.history)
    chat.update_options(trigger=5000 if change == "clearing" else 100_000, enabled=change != "off")
    chat.system += "!" * (change == "system")
    chat.tools += (create_tool(1),) * (change == "tools")
    chat.run_round(10)
    chat.update_options(trigger=100_000)
    chat.run_rounds(2, 10)
    reasoning_positions = list_reasoning_positions(chat.sent_messages)
    assert reasoning_positions == [end + 1, end + 3]


def test_call_signatures_are_dropped_with_reasoning_but_not_by_pagination():
    chat = SimulatedChat(create_model(16_384, binds_reasoning=True))
    chat.add_user_message()
    chat.add_reply(TextPart("So.", native={"id": "msg_1"}))
    chat.add_user_message()
    chat.run_rounds(2, 9000)
    assert chat.edit_state.paged and not chat.edit_state.reasoning_dropped_through
    chat.system += "!"
    first, second = chat.create_plan().request.messages[1:4:2]
    assert first.parts == (TextPart("So."),)
    assert [type(part) for part in second.parts] == [ToolCall]
