"""A model catalog with one small model, and a server that serves its file."""

import contextlib
import hashlib
import threading

from leanchat.providers.local import LocalModel, model_manager
from tests.support.web_server import start_web_server

MODEL_DATA = bytes(range(256)) * 12_000
HALFWAY_BYTES = 1 << 21


@contextlib.contextmanager
def start_model_hub(monkeypatch):
    """Yield an event. A download pauses at `HALFWAY_BYTES` until it is set."""
    digest, resume_event = hashlib.sha256(MODEL_DATA).hexdigest(), threading.Event()
    model = LocalModel(
        "tiny", "Tiny", len(MODEL_DATA), 4096, 10**9, source="tiny.gguf", sha256=digest
    )

    def handle_request(http):
        start = int(http.headers["range"].removeprefix("bytes=").rstrip("-"))
        http.start_response(206, {"content-length": len(MODEL_DATA) - start})
        http.wfile.write(MODEL_DATA[start:HALFWAY_BYTES])
        resume_event.wait()
        http.wfile.write(MODEL_DATA[max(start, HALFWAY_BYTES) :])

    with start_web_server(handle_request) as origin:
        monkeypatch.setenv("HF_ENDPOINT", origin)
        monkeypatch.setattr(model_manager, "load_catalog", lambda: (model,))
        try:
            yield resume_event
        finally:
            resume_event.set()
