"""Validates a request body against the types of the vendor's SDK."""

import collections.abc
import functools
import importlib
import json
import os
import types
import typing
from typing import Annotated, Any, Literal, NotRequired, Required, Union

from pydantic import ConfigDict, TypeAdapter, ValidationError
from typing_extensions import TypedDict, get_type_hints, is_typeddict

from tests.support.fake_provider.received_request import RequestRejectedError

_PARAMS_CLASSES = {
    "anthropic": "anthropic.types.beta.message_create_params.MessageCreateParamsStreaming",
    "openai": "openai.types.responses.response_create_params.ResponseCreateParamsStreaming",
    "compatible": "openai.types.chat.completion_create_params.CompletionCreateParamsStreaming",
}
_GEMINI_CONFIG_KEYS = {
    "systemInstruction",
    "tools",
    "toolConfig",
    "safetySettings",
    "cachedContent",
}


@functools.cache
def get_validator(api: str) -> collections.abc.Callable[[dict[str, Any]], object]:
    """Return the validation function for `api`. The first call imports the SDK."""
    if api == "gemini":
        return functools.partial(
            _validate_gemini_body, importlib.import_module("google.genai.types")
        )
    module, _, name = _PARAMS_CLASSES[api].rpartition(".")
    return TypeAdapter(_make_strict(getattr(importlib.import_module(module), name))).validate_python


def validate_body(api: str, body: dict[str, Any]) -> None:
    try:
        get_validator(api)(body)
    except ValidationError as error:
        # Each member of a union reports an error; the deepest ones are the most specific.
        errors = sorted(error.errors(include_input=False), key=lambda item: -len(item["loc"]))
        lines = [
            f"{'.'.join(map(_format_location, item['loc']))}: {item['msg']}" for item in errors[:6]
        ]
        raise RequestRejectedError(
            "The body does not fit the SDK's types. " + "; ".join(lines)
        ) from None


def _format_location(segment: str | int) -> str:
    return str(segment).partition("[")[0]


@functools.cache
def _make_strict(annotation: Any) -> Any:
    """Forbid unknown keys, and replace `Iterable`, which pydantic validates lazily, by `list`."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if is_typeddict(annotation):
        hints = get_type_hints(annotation, include_extras=True)
        strict_class = TypedDict(
            annotation.__name__,
            {key: _make_strict(value) for key, value in hints.items()},
            total=False,
        )
        strict_class.__pydantic_config__ = ConfigDict(extra="forbid", strict=True)
        return strict_class
    if origin is Annotated:
        return _make_strict(members[0])
    if origin in (Required, NotRequired):
        return origin[_make_strict(members[0])]
    if origin in (Union, types.UnionType):
        return Union[tuple(_make_strict(member) for member in members)]  # noqa: UP007
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return list[_make_strict(members[0])]
    if (origin or annotation) in (typing.IO, os.PathLike) or hasattr(annotation, "model_fields"):
        return Literal["only Python can pass this"]
    return annotation


def _validate_gemini_body(sdk: Any, body: dict[str, Any]) -> None:
    config = {
        key: value for key, value in body.items() if key not in ("contents", "continuationToken")
    }
    validations = [(sdk.GenerationConfig, config.pop("generationConfig", {}))]
    if unknown_keys := config.keys() - _GEMINI_CONFIG_KEYS:
        raise RequestRejectedError(
            f"Invalid JSON payload received. Unknown name {min(unknown_keys)!r}."
        )
    validations += [(sdk.GenerateContentConfig, config)]
    validations += [(sdk.Content, content) for content in body.get("contents", [])]
    for model_class, value in validations:
        try:
            model_class.model_validate_json(json.dumps(value))
        except UserWarning as warning:  # The SDK only warns about an unknown enum value.
            raise RequestRejectedError(str(warning)) from None
