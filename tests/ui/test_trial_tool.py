"""Tool labels come from tool definitions, so a new tool needs no change in a front end."""

from leanchat.core.events import ToolCallStarted
from leanchat.tools.builtin import catalog
from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
from leanchat.ui.transcript.widgets.step import StepWidget
from leanchat.ui.widgets.picker import Picker
from tests.support.fake_provider import FakeCall
from tests.support.trial_tool import CountWordsTool
from tests.ui.interactions import find_visible, get_item_titles, press_keys, type_text


async def test_registered_tool_is_offered_approved_executed_and_labeled(
    window, engine, fake, home, tmp_path, wait_until, monkeypatch
):
    monkeypatch.setattr(catalog, "BUILT_IN_TOOLS", [*catalog.BUILT_IN_TOOLS, CountWordsTool])
    (tmp_path / ".draft").write_text("one two three")
    fake.write_settings(home, extra_toml=f"[tools]\nfolders = {[str(tmp_path)]}")
    await engine.settings.reload_file()
    events = []
    engine.add_listener(events.append)

    press_keys("Ctrl+T")
    picker = await wait_until(lambda: find_visible(window, Picker))
    assert "Count words" in get_item_titles(picker.item_list)
    press_keys("Escape")
    await wait_until(lambda: not find_visible(window, Picker))

    fake.queue_responses(FakeCall("count_words", {"path": ".draft"}), "Three.")
    type_text("How long is my draft?")
    press_keys("Return")
    request_widget = await wait_until(lambda: find_visible(window, InputRequestWidget))
    assert "count_words" in fake.requests[0].tools
    request_widget.allow_in_chat_button.click()
    await wait_until(lambda: len(fake.requests) == 2)
    assert list(fake.requests[1].results) == ["3 words"]

    step_labels = [step.line.accessibleName() for step in window.findChildren(StepWidget)]
    assert any(label.startswith("Count .draft") for label in step_labels)
    terminal_labels = [event.label for event in events if isinstance(event, ToolCallStarted)]
    assert terminal_labels == ["Count .draft"]
