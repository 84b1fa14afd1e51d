"""The catalog of downloadable models, from `resources/local_models.toml`."""

import functools
import tomllib
from importlib import resources

from msgspec import Struct


class LocalModel(Struct, frozen=True):
    """A GGUF model for the built-in server."""

    id: str
    """A name from the catalog, or the path of the user's own file."""
    name: str
    size_bytes: int
    window_tokens: int
    """The window that the server starts with, unless the settings override it."""
    memory_bytes: int
    """The recommended total system memory."""
    tools: bool = True
    optional_reasoning: bool = False
    """Whether its chat template can switch reasoning on and off."""
    note: str = ""
    license: str = ""
    source: str = ""
    """The file's URL path on huggingface.co."""
    sha256: str = ""


def has_reasoning_switch(chat_template: str) -> bool:
    """Return whether the template reads the variable that llama.cpp clears for effort "none"."""
    return "enable_thinking" in chat_template


@functools.cache
def load_catalog() -> tuple[LocalModel, ...]:
    """Return the downloadable models, smallest first."""
    text = (resources.files("leanchat.resources") / "local_models.toml").read_text("utf-8")
    return tuple(LocalModel(**fields) for fields in tomllib.loads(text)["models"])
