"""The Workspace ID field of the connection form."""

from tests.support.chat_driver import ChatDriver
from tests.ui.controls import click_button, fill_input, open_settings_page, wait_for_text

WORKSPACE_ID = "wrkspc_01Example"


async def test_workspace_id_is_saved_and_sent(window, engine, fake, wait_until):
    fake.workspace_id = WORKSPACE_ID
    page = open_settings_page(window, "connections")
    await click_button(page, "Edit anthropic")
    await click_button(page, "Test")
    await wait_for_text(page, "is not tied to one workspace")
    await fill_input(page, "Workspace ID", f" {WORKSPACE_ID} ", enter=False)
    await wait_for_text(page, "Connected, with 2")
    await click_button(page, "Save")
    await wait_until(lambda: not page.sheet)
    assert engine.settings.value.connections["anthropic"].workspace_id == WORKSPACE_ID
    await ChatDriver(engine, (await engine.chats.create_chat()).id).send_message("Hi")


async def test_api_key_in_workspace_id_field_is_never_saved(window, home, wait_until):
    page = open_settings_page(window, "connections")
    await click_button(page, "Edit anthropic")
    await fill_input(page, "Workspace ID", "sk-ant-api03-secret", enter=False)
    await click_button(page, "Save anyway")
    await wait_until(lambda: "it is not the key" in page.sheet.error_label.text())
    assert "secret" not in (home / "settings.toml").read_text()
