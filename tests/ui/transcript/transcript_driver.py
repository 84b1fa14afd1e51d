"""Drives a `TranscriptView` with mouse input, and builds messages for it to show."""

import asyncio

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import TextPart, ToolCall, ToolResult
from leanchat.ui.transcript.transcript_view import TranscriptView
from leanchat.ui.transcript.widgets.step import StepWidget

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIERS = Qt.KeyboardModifier.NoModifier


def create_user_message(text, *attachments):
    return Message("user", (*attachments, TextPart(text)))


def create_reply(*parts, **reply_fields):
    parts = tuple(TextPart(part) if isinstance(part, str) else part for part in parts)
    return Message("assistant", parts, ReplyInfo("compatible", "fake-model", **reply_fields))


def create_read_step(path, text, **result_fields):
    call = ToolCall(path, "read_file", {"path": path})
    return create_reply(call), Message(
        "tool", (ToolResult(path, call.name, text, **result_fields),)
    )


def create_turns(turn_count):
    return [
        message
        for index in range(turn_count)
        for message in (
            create_user_message(f"Question {index}."),
            create_reply(f"Answer {index}.\n\nMore on {index}."),
        )
    ]


class TranscriptDriver:
    """Owns one view and one chat. Its queries return only what is in the viewport."""

    def __init__(self, engine, fake, home, wait_until, directory):
        self.engine = engine
        self.fake = fake
        self.wait_until = wait_until
        self.directory = directory
        self._home = home
        self.view = None
        self.chat_id = None

    async def open_new_chat(self):
        await self.write_settings()
        self.chat_id = (await self.engine.chats.create_chat()).id
        await self.recreate_view()

    async def write_settings(self, api="compatible", context="", tools=""):
        extra_toml = f"[context]\n{context}\n[tools]\nfolders = {[str(self.directory)]}\n{tools}"
        self.fake.write_settings(self._home, api, extra_toml=extra_toml)
        await self.engine.settings.reload_file()

    async def recreate_view(self):
        """Simulate a restart: the new view has only the stored state."""
        if self.view:
            self.view.hide()
            self.view.deleteLater()
        self.view = TranscriptView(self.engine)
        self.row_list = self.view.row_list
        self.view.resize(820, 600)
        self.view.show()
        self.view.activateWindow()
        await self.wait_until(self.view.isActiveWindow)
        self.view.show_chat(self.chat_id)
        await self.wait_until_idle()

    async def show_messages(self, *messages, edits=()):
        def store_chat(store):
            with store.pool.begin_write():
                chat_id, leaf_id = store.chats.create_chat("Chat").id, None
                for message in messages:
                    leaf_id = store.messages.append_message(chat_id, leaf_id, message).id
                store.edits.add_edits(chat_id, leaf_id, edits)
            return chat_id

        self.chat_id = await self.engine._database.run_write(store_chat)
        self.view.show_chat(self.chat_id)
        await self.wait_until_idle()

    async def wait_until_idle(self):
        await self.wait_until(lambda: self.view.model.is_up_to_date)
        await asyncio.sleep(0)

    def start_run(self, text, *replies):
        self.fake.queue_responses(*replies)
        self.engine.runs.send_message(self.chat_id, text)

    async def send_message(self, text, *replies):
        self.start_run(text, *replies)
        await self.wait_for_run()

    async def wait_for_run(self):
        await self.engine.runs.wait_for_run(self.chat_id)
        await self.wait_until_idle()

    def find_widgets(self, widget_type):
        return [
            widget
            for widget in self.row_list.iter_visible_widgets()
            if isinstance(widget, widget_type)
        ]

    async def wait_for_widget(self, widget_type):
        return (await self.wait_until(lambda: self.find_widgets(widget_type)))[-1]

    def get_visible_text(self):
        return "\n".join(
            widget.text_view.toPlainText()
            for widget in self.row_list.iter_visible_widgets()
            if widget.text_view
        )

    async def wait_for_text(self, text):
        await self.wait_until(lambda: text in self.get_visible_text())

    def get_step_labels(self):
        return [widget.line.accessibleName() for widget in self.find_widgets(StepWidget)]

    def find_step(self, text):
        return next(
            widget
            for widget in self.find_widgets(StepWidget)
            if text in widget.line.accessibleName()
        )

    def find_widget_with_text(self, text):
        widgets = self.row_list.iter_visible_widgets()
        return next(
            widget
            for widget in widgets
            if widget.text_view and text in widget.text_view.toPlainText()
        )

    def locate_text(self, text, *, end=False):
        """Return the point in the view where `text` starts or, with `end`, where it ends."""
        view = self.find_widget_with_text(text).text_view
        start_offset, end_offset = view.find_matches(text)[0]
        offset = end_offset if end else start_offset
        return view.mapTo(self.view, view.cursorRect(view.create_cursor((offset, offset))).center())

    def click_on(self, target):
        """Click a point or the center of a widget. The topmost widget there receives the click."""
        if not isinstance(target, QPoint):
            assert target.isVisible()
            target = target.mapTo(self.view, target.rect().center())
        self.press_at(target)
        self.release_at(target)

    def drag_mouse(self, start, end):
        self.press_at(start)
        self.move_to(end)
        self.release_at(end)

    def press_at(self, point):
        self._pressed_widget = self.view.childAt(point)
        QTest.mousePress(
            self._pressed_widget,
            LEFT_BUTTON,
            NO_MODIFIERS,
            self._pressed_widget.mapFrom(self.view, point),
        )

    def move_to(self, point):
        QTest.mouseMove(self._pressed_widget, self._pressed_widget.mapFrom(self.view, point))

    def release_at(self, point):
        QTest.mouseRelease(
            self._pressed_widget,
            LEFT_BUTTON,
            NO_MODIFIERS,
            self._pressed_widget.mapFrom(self.view, point),
        )

    def scroll_wheel(self, notch_count):
        """A positive `notch_count` scrolls up."""
        point, angle_delta = QPointF(400, 300), QPoint(0, 120 * notch_count)
        phase, button = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
        QApplication.sendEvent(
            self.row_list,
            QWheelEvent(point, point, QPoint(), angle_delta, button, NO_MODIFIERS, phase, False),
        )


def get_clipboard_text():
    return QApplication.clipboard().text()
