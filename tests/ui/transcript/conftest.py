import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from tests.ui.transcript.transcript_driver import TranscriptDriver


@pytest.fixture
def transcript(loop, engine, fake, home, wait_until, tmp_path):
    """A `TranscriptView` without a main window, on the real engine, with a granted directory."""
    transcript = TranscriptDriver(engine, fake, home, wait_until, tmp_path)
    loop.run_until_complete(transcript.open_new_chat())
    yield transcript
    transcript.view.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
