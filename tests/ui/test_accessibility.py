"""Every control has an accessible name and can be reached with Tab."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTextEdit,
    QToolButton,
    QWidget,
)

from leanchat.ui.main_window.window import MainWindow
from leanchat.ui.settings.page_titles import get_page_titles
from leanchat.ui.widgets import tasks
from leanchat.ui.widgets.dialogs import Dialog
from leanchat.ui.widgets.picker import Picker
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.sample_notes import write_notes
from tests.ui.interactions import drop_files, find_visible, press_keys, type_text

FIELD_TYPES = (QLineEdit, QPlainTextEdit, QTextEdit, QComboBox, QAbstractSpinBox, QSlider)
CONTROL_TYPES = (QAbstractButton, QAbstractItemView, *FIELD_TYPES)


def find_controls(root):
    return [
        widget
        for widget in root.findChildren(QWidget)
        if widget.isVisible()
        and isinstance(widget, CONTROL_TYPES)
        and not isinstance(widget, QHeaderView)
        and not isinstance(widget.parent(), FIELD_TYPES)
    ]


def format_widget_path(widget):
    parent = widget.parentWidget()
    return (
        f"{format_widget_path(parent)} > {type(widget).__name__}"
        if parent
        else type(widget).__name__
    )


def get_accessible_name(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name).strip()


def list_unnamed_controls(root):
    assert find_controls(root)
    return [
        format_widget_path(widget)
        for widget in find_controls(root)
        if not get_accessible_name(widget)
    ]


def list_untabbable_controls(root):
    return [
        format_widget_path(widget)
        for widget in find_controls(root)
        if not widget.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]


def is_loading():
    return any(not task.done() for task in tasks._running_tasks)


def test_checks_detect_an_unnamed_untabbable_button(qtbot):
    qtbot.addWidget(root := QWidget())
    QToolButton(root).setFocusPolicy(Qt.FocusPolicy.NoFocus)
    root.show()
    assert (
        list_unnamed_controls(root) == list_untabbable_controls(root) == ["QWidget > QToolButton"]
    )


async def test_running_chat_with_context_pane_is_accessible(
    window, engine, fake, tmp_path, wait_until
):
    notes = write_notes(tmp_path / "notes", 1)
    await engine.settings.update_values(
        {("tools", "run_command"): True, ("tools", "folders"): [notes]}
    )
    text = "Look:\n\n```python\nx = 1\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"
    fake.queue_responses(
        FakeCall("list_files", {}), FakeReply(text, [FakeCall("run_command", {"command": "ls"})])
    )
    type_text("Go")
    press_keys("Return")
    await wait_until(lambda: window.current.run_state and window.current.run_state.input_requests)
    type_text("More")
    press_keys("Return")
    drop_files(window.chat_area, next(notes.iterdir()))
    press_keys("Ctrl+I")
    await wait_until(lambda: window.current.draft.attachments)
    await wait_until(lambda: "Deny" in map(get_accessible_name, find_controls(window.transcript)))
    press_keys("Ctrl+F")
    assert list_unnamed_controls(window) == []
    buttons = [
        widget_path
        for widget_path in list_untabbable_controls(window)
        if "Button" in widget_path.rpartition(">")[2]
    ]
    assert buttons == []


async def test_every_settings_page_is_accessible(window, wait_until):
    for page in get_page_titles():
        window.open_settings(page)
        await wait_until(lambda: not is_loading())
        assert list_unnamed_controls(window) + list_untabbable_controls(window) == [], page


async def test_pickers_and_dialogs_have_accessible_names(window, wait_until):
    for name in ("search", "model", "tools", "instructions", "new_project"):
        window.action_registry.run_command(name)
        popup = await wait_until(
            lambda: find_visible(window, Picker) or find_visible(window, Dialog)
        )
        assert list_unnamed_controls(popup) == [], name
        if isinstance(popup, Picker):
            popup.close_picker()
        else:
            popup.reject()


async def test_onboarding_is_accessible(engine, wait_until):
    window = MainWindow(engine)
    window.show()
    await wait_until(
        lambda: window.chat_area.onboarding and window.chat_area.onboarding.isVisible()
    )
    assert list_unnamed_controls(window) + list_untabbable_controls(window) == []
    window.deleteLater()


async def test_tab_visits_every_control(window):
    type_text("so that Send is enabled")
    visited = []
    while QApplication.focusWidget() not in visited:
        visited.append(QApplication.focusWidget())
        press_keys("Tab")
    assert [
        format_widget_path(widget) for widget in find_controls(window) if widget not in visited
    ] == []
    assert [get_accessible_name(widget) for widget in visited[:3]] == ["Message", "Add", "Tools"]
