from PySide6.QtWidgets import QLabel

from tests.documents.test_containers import create_zip
from tests.ui.interactions import drop_files


async def test_chip_says_what_is_left_out(window, tmp_path, wait_until):
    (path := tmp_path / "a.zip").write_bytes(create_zip({"a.txt": "text", "b.bin": b"\0"}))
    drop_files(window.chat_area, path)
    find_children = window.composer.attachment_tray.findChildren
    notice = "Left out: b.bin is a binary file, not text."
    await wait_until(lambda: notice in [label.text() for label in find_children(QLabel)])
