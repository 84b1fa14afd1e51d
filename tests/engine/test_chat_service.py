"""Deleting, exporting and importing chats."""


async def test_importing_a_deleted_chat_restores_it(start_chat, tmp_path):
    driver = await start_chat()
    await driver.send_message("An errand")
    chats = driver.engine.chats
    other = await chats.create_chat()
    await chats.export_chats(driver.chat_id, "json", path := tmp_path / "chat.json")
    for chat_id in (driver.chat_id, other.id):
        await chats.delete_chat(chat_id)
    await chats.erase_deleted_chats(older_than_s=0)

    await chats.import_chats(path)

    assert chats.deleted_ids == {other.id}
