from leanchat.core.chats import ChatOptions
from tests.ui.controls import (
    click_button,
    get_visible_text,
    open_settings_page,
    wait_for_text,
)
from tests.ui.interactions import add_chat


async def test_every_grant_is_listed_and_can_be_revoked(window, engine):
    options = ChatOptions(directories=("/data/notes", "/data/photos"))
    chat = await add_chat(engine, "Holiday", options=options, archived=True)
    project = await engine.chats.create_project("Thesis")
    project_options = ChatOptions(instructions="Cite.", directories=("/data/papers",))
    await engine.chats.update_project(project.id, name=project.name, options=project_options)
    page = open_settings_page(window, "folders")
    await wait_for_text(page, "Holiday · /data/notes")
    assert "Thesis · /data/papers" in get_visible_text(page)
    assert "No chat has a folder" not in get_visible_text(page)

    await click_button(page, "Remove notes")
    await click_button(page, "Remove papers")
    await wait_for_text(page, "No project has a folder.")
    assert (await engine.chats.get_chat(chat.id)).options.directories == ("/data/photos",)
    stored_project = await engine._database.run_read(
        lambda store: store.projects.get_project(project.id)
    )
    assert stored_project.options == ChatOptions(instructions="Cite.")
