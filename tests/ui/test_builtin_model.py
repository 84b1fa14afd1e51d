import json

from tests.support.chat_driver import ChatDriver


async def test_builtin_model_runs_on_the_qt_event_loop(engine, home, model_file):
    model = json.dumps(f"local/{model_file}")
    (home / "settings.toml").write_text(f"model = {model}\n[connections.local]\nbuiltin = true")
    driver = ChatDriver(engine, (await engine.chats.create_chat()).id)
    await driver.send_message("What is the capital of France?")
    assert "Paris" in (await driver.load_history())[-1].text
