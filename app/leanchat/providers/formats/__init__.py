"""The wire formats. Each has a module that encodes requests and decodes response streams."""

from typing import assert_never

from leanchat.core.model import ApiFormat
from leanchat.providers.formats import anthropic, compatible, gemini, ollama, openai
from leanchat.providers.formats.wire_format import WireFormat


def get_wire_format(api: ApiFormat) -> WireFormat:
    match api:
        case "anthropic":
            return anthropic.WIRE_FORMAT
        case "openai":
            return openai.WIRE_FORMAT
        case "gemini":
            return gemini.WIRE_FORMAT
        case "compatible":
            return compatible.WIRE_FORMAT
        case "ollama":
            return ollama.WIRE_FORMAT
    assert_never(api)
