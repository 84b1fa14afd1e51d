"""Local models: the built-in llama.cpp server, and the discovery of other running servers."""

from leanchat.providers.local.catalog import LocalModel
from leanchat.providers.local.model_manager import LocalModelManager

__all__ = ["LocalModel", "LocalModelManager"]
