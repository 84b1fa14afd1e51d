"""Zip archives, e-mail and notebooks."""

import base64
import io
import json
import zipfile
from email.message import EmailMessage

import msgforge
import pytest

from leanchat.core.errors import LeanchatError
from leanchat.documents import members
from leanchat.documents.readers import extract_attachment
from tests.documents import samples


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_zip_gives_each_member_and_names_what_is_left_out():
    files = {
        "docs/a.pdf": samples.create_pdf(["Hello"]),
        "b.png": samples.create_image(),
        "c.bin": b"\0",
        "__MACOSX/._b.png": b"\0",
    }
    file = extract_attachment("download", create_zip(files))
    assert file.notices == ("Left out: c.bin is a binary file, not text.",)
    assert file.text.partition("\n")[2].split("\n\n") == [
        '<file name="docs/a.pdf">\n[Page 1]\nHello\n</file>',
        '<file name="b.png">\n[Image 1]\n</file>',
        '<file name="c.bin">\n[Left out]\n</file>',
    ]


@pytest.mark.parametrize("encoding", ["cp949", "utf-8"])
def test_zip_member_name_without_the_utf8_flag_is_decoded(encoding):
    name = "회의록 최종본.txt".encode(encoding)
    data = create_zip({"x" * len(name): "text"}).replace(b"x" * len(name), name)
    assert '"회의록 최종본.txt"' in extract_attachment("a.zip", data).text


def test_zip_nesting_is_limited():
    data = create_zip({"deep.txt": "innermost"})
    for _ in range(3):
        data = create_zip({"inner.zip": data})
    file = extract_attachment("a.zip", data)
    assert "innermost" not in file.text and "more than 3 levels" in file.notices[0]


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_MEMBER_COUNT"])
def test_zip_above_a_limit_is_rejected(monkeypatch, limit):
    monkeypatch.setattr(members, limit, 1)
    with pytest.raises(LeanchatError, match=r"^a\.zip exceeds the limit"):
        extract_attachment("a.zip", create_zip({"a": "1", "b": "2"}))


def test_email_gives_headers_one_body_and_attachments():
    forwarded, message = EmailMessage(), EmailMessage()
    forwarded.set_content("Earlier text")
    message["Subject"], message["Received"] = "회의 변경", "by a server"
    message.set_content("Friday")
    message.add_alternative("<p>금요일</p>", subtype="html", cte="base64")
    message.add_attachment(samples.create_pdf(["Agenda"]), "application", "pdf", filename="a.pdf")
    message.add_attachment(samples.create_image(), "image", "png")
    message.add_attachment(forwarded)
    file = extract_attachment("a.eml", message.as_bytes())
    assert file.text.split("\n\n") == [
        "Subject: 회의 변경",
        "금요일",
        '<file name="a.pdf">\n[Page 1]\nAgenda\n</file>',
        '<file name="image.png">\n[Image 1]\n</file>',
        '<file name="message.eml">\nEarlier text\n</file>',
    ]


@pytest.mark.parametrize(
    ("charset", "encoding"), [("ks_c_5601-1987", "cp949"), ("us-ascii", "utf-8"), ("x", "utf-8")]
)
def test_email_body_with_an_inexact_charset_is_decoded(charset, encoding):
    data = f"Subject: é\nContent-Type: text/plain; charset={charset}\n\n".encode()
    assert extract_attachment("a.eml", data + "똠방".encode(encoding)).text == "Subject: é\n\n똠방"


@pytest.mark.parametrize("body", [{"text_body": "금요일"}, {"html_body": "<p>금요일</p>"}])
def test_outlook_message_gives_headers_body_and_attachments(body):
    message = msgforge.Message(
        subject="회의", to=[("a@example.com", "Desk")], cc=[("b@example.com", "Office")], **body
    )
    message.attach_bytes("a.pdf", samples.create_pdf(["Agenda"]))
    assert extract_attachment("download", message.as_bytes()).text.split("\n\n") == [
        "To: Desk a@example.com\nCc: Office b@example.com\nSubject: 회의",
        "금요일",
        '<file name="a.pdf">\n[Page 1]\nAgenda\n</file>',
    ]


def test_notebook_gives_code_outputs_and_images():
    plot = {"image/png": base64.encodebytes(samples.create_image()).decode(), "text/plain": "<Fig>"}
    outputs = [
        {"output_type": "stream", "text": ["1%\r100%\n", "42\n"]},
        {"output_type": "display_data", "data": plot},
        {"output_type": "display_data", "data": {"image/svg+xml": "<svg/>"}},
        {"output_type": "execute_result", "data": {"text/plain": ["7"], "text/html": "<b>7</b>"}},
        {"output_type": "error", "traceback": ["\x1b[0;31mKeyError\x1b[0m"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": "# Title"},
        {"cell_type": "code", "source": ["a\n", "b"], "outputs": outputs},
    ]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}}
    file = extract_attachment("a.ipynb", json.dumps(notebook).encode())
    assert file.text == (
        "[Note: Outputs of these types are left out: image/svg+xml.]\n[Cell 1]\n# Title\n\n"
        "[Cell 2]\n```python\na\nb\n```\nOutput:\n100%\n42\n[Image 1]\n"
        "[Output left out: image/svg+xml]\n7\nKeyError"
    )


def test_notebook_with_a_merge_conflict_is_read_as_text():
    assert extract_attachment("a.ipynb", b"<<<<<<< HEAD\n{").text == "<<<<<<< HEAD\n{"
