"""The approval card for web requests in a chat that holds private data."""

from PySide6.QtWidgets import QLabel

from leanchat.ui.settings.approvals_page import ApprovalsPage
from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
from tests.support.fake_provider import FakeCall
from tests.support.web_server import start_web_server


async def test_web_request_with_private_data_can_be_allowed_for_the_chat_only(transcript):
    (transcript.directory / "pin.txt").write_text("2101")
    request_paths = []

    def send_page(http):
        request_paths.append(http.path)
        http.send_body(f"{origin}/2 {origin}/1", headers={"content-type": "text/plain"})

    with start_web_server(send_page) as origin:
        await transcript.write_settings(tools=f"fetch_url = true\nprivate_hosts = {[origin]}")
        transcript.start_run(
            f"Read {origin}/index",
            FakeCall("fetch_url", {"url": f"{origin}/index"}),
            FakeCall("read_file", {"path": "pin.txt"}),
            FakeCall("fetch_url", {"url": f"{origin}/2"}),
            FakeCall("fetch_url", {"url": f"{origin}/1"}),
            "Done.",
        )
        card = await transcript.wait_for_widget(InputRequestWidget)
        assert request_paths == ["/index"]
        assert card.allow_in_chat_button.isVisible()
        assert not card.allow_always_button.isVisible()
        assert "Always" not in card.scope_label.text()
        card.allow_in_chat_button.click()
        await transcript.wait_for_run()
    assert request_paths == ["/index", "/2", "/1"]

    page = ApprovalsPage(transcript.engine)
    await page.load_content()
    assert "Fetching and searching" in [label.text() for label in page.findChildren(QLabel)]
    page.deleteLater()
