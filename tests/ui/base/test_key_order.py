import pytest
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from leanchat.ui.base.key_order import KeyOrderFilter
from tests.ui.interactions import type_text


@pytest.fixture
def editor(window, qapp):
    key_filter = KeyOrderFilter(qapp)
    window.composer.editor.clearFocus()
    window.composer.editor.setFocus()
    yield window.composer.editor
    key_filter.deleteLater()


async def test_a_key_that_arrives_before_the_commit_is_typed_after_it(editor, wait_until):
    QApplication.sendEvent(editor, QInputMethodEvent("가", []))
    type_text(" a")
    commit = QInputMethodEvent()
    commit.setCommitString("가")
    QApplication.sendEvent(editor, commit)
    await wait_until(lambda: len(editor.text) == 3)
    assert editor.text == "가 a"


async def test_a_key_is_typed_even_if_no_commit_follows(editor, wait_until):
    QApplication.sendEvent(editor, QInputMethodEvent("가", []))
    type_text("a")
    assert await wait_until(lambda: editor.text) == "a"
