"""`leanchat ask` and `export` on replies that are empty, mislabeled or hold an image."""

import base64
import io
import json

import PIL.Image
import pytest

from tests.providers.support import encode_sse
from tests.support.cli_runner import run_cli, run_cli_json
from tests.support.fake_provider import FakeReply, RawResponse


@pytest.fixture(autouse=True)
def write_settings(fake, home):
    fake.write_settings(home, "compatible")


def test_empty_reply_is_reported_with_exit_status_1(fake):
    fake.queue_responses(FakeReply(), FakeReply())
    process = run_cli("ask", "Hi", status=1)
    assert process.stdout == ""
    assert "The model gave no answer." in process.stderr


def test_reasoning_without_an_opening_tag_is_retracted_and_then_never_printed(fake):
    fake.queue_responses(*[FakeReply(["A sum.", "\n</think>\n\n", "42."])] * 2)
    *_, reasoning, text, done = run_cli_json("ask", "17 + 25?")
    assert reasoning == {"type": "reasoning", "text": "A sum.\n", "replaces_text": True}
    assert text["text"] == done["text"] == "42."
    assert run_cli("ask", "17 + 25?").stdout == "42.\n"


def test_generated_image_is_saved_and_exported(fake, tmp_path):
    buffer = io.BytesIO()
    PIL.Image.new("RGB", (30, 20)).save(buffer, "PNG")
    data = base64.b64encode(buffer.getvalue()).decode()
    delta = {
        "content": "Here:",
        "images": [{"image_url": {"url": f"data:image/png;base64,{data}"}}],
    }
    fake.queue_responses(
        RawResponse(encode_sse({"choices": [{"delta": delta, "finish_reason": "stop"}]}))
    )
    (tmp_path / "image-1.png").write_text("an earlier file")

    *_, image, done = run_cli_json("ask", "--image-directory", tmp_path, "Draw a logo")

    assert (image["type"], image["media_type"], image["data"]) == ("image", "image/png", data)
    assert (tmp_path / "image-1.png").read_text() == "an earlier file"
    assert (tmp_path / "image-2.png").read_bytes() == buffer.getvalue()
    assert data in run_cli("export", done["chat"], "--format", "html").stdout
    assert data in json.dumps(
        json.loads(run_cli("export", done["chat"], "--format", "json").stdout)
    )
