"""A real llama.cpp server. `python -m tests.support.real_model HOME` runs one until killed."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from leanchat.providers.local.server import ModelServer
from tests.support.model_file import get_model_file
from tests.support.settings_file import write_settings

KEY_VARIABLE = "REAL_MODEL_KEY"


@dataclass(frozen=True)
class RealModel:
    url: str
    key: str
    path: Path
    window_tokens: int

    @property
    def model(self) -> str:
        """The id under which the server lists the model."""
        return str(self.path)

    def get_connection_options(self, api: str = "compatible") -> dict[str, str]:
        """`api` is compatible, openai or anthropic."""
        return {"api": api, "base_url": self.url, "key_env": KEY_VARIABLE}

    def write_settings(self, home: Path, *apis: str, extra_toml: str = "") -> None:
        connections = {api: self.get_connection_options(api) for api in apis or ["compatible"]}
        write_settings(home, self.model, connections, extra_toml)


@contextlib.contextmanager
def start_real_model(window_tokens: int = 4096) -> Iterator[RealModel]:
    server = ModelServer(get_model_file(), window_tokens)
    try:
        yield RealModel(server.load_model(), server.key, server.path, window_tokens)
    finally:
        server.stop_process()


if __name__ == "__main__":
    with start_real_model() as model:
        model.write_settings(Path(sys.argv[1]))
        print(f"export {KEY_VARIABLE}={model.key}  # {model.url}", flush=True)
        threading.Event().wait()
