"""Validates replies against a JSON Schema, because not every server enforces it."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from pydantic_core import from_json

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import JsonObject

_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.IGNORECASE | re.DOTALL)
_MAX_REASON_CHARACTERS = 200
_WRAPPER_KEYS = (
    "schema",
    "json_schema",
    "format",
    "response_format",
    "function",
    "parameters",
    "input_schema",
)
_ANNOTATION_KEYS = ("title", "description", "default", "examples", "format", "definitions")


def unwrap_schema(document: JsonObject) -> JsonObject:
    """Return the JSON Schema inside a provider's wrapper, such as `{name, strict, schema}`."""
    for key in _WRAPPER_KEYS:
        if isinstance(inner := document.get(key), dict) and not _has_constraints(document):
            if "description" in document:
                inner = {"description": document["description"]} | inner
            return unwrap_schema(inner)
    return document


def _has_constraints(schema: JsonObject) -> bool:
    import jsonschema

    keywords = {*jsonschema.Draft202012Validator.VALIDATORS, *jsonschema.Draft7Validator.VALIDATORS}
    keywords.remove("format")  # It is an annotation, and one of `_WRAPPER_KEYS`.
    if schema.get("type") in ("json_schema", "function"):
        keywords.remove("type")
    return not keywords.isdisjoint(schema)


def check_schema(schema: JsonObject) -> None:
    """Raise `LeanchatError` if `schema` is invalid, or has keys but constrains nothing."""
    import jsonschema

    if not isinstance(schema.get("$schema", ""), str):
        raise LeanchatError("Invalid JSON Schema: `$schema` must be a string.")
    try:
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        # For `anyOf`, the error of the first branch lists the valid values.
        reason = error.context[0].message if error.context else error.message
        raise LeanchatError(
            f"Invalid JSON Schema: at {error.json_path}, {_truncate_reason(reason)}."
        ) from error
    except ValueError as error:
        raise LeanchatError("Invalid JSON Schema: `$schema` is not a valid URI.") from error
    except RecursionError as error:
        raise LeanchatError("The schema is nested too deeply to be checked.") from error
    keys = [key for key in schema if key not in _ANNOTATION_KEYS and not key.startswith("$")]
    if keys and not _has_constraints(schema):
        names = _truncate_reason(", ".join(f"`{key}`" for key in keys))
        raise LeanchatError(
            "Invalid JSON Schema: it has no keyword such as `type` or `properties`, "
            f"so any reply would pass. Its keys are {names}."
        )


def validate_response(text: str, schema: JsonObject) -> str:
    """Return the JSON in `text`, without a code fence. Raises unless it matches `schema`."""
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    text = text.strip()
    if match := _CODE_FENCE.fullmatch(text):
        text = match[1].strip()
    try:
        value = from_json(text.encode(errors="replace"), allow_inf_nan=False)
    except ValueError as error:
        raise LeanchatError(f"The reply is not JSON: {error}.", remedy="retry") from error
    validator_class = jsonschema.validators.extend(  # type: ignore[no-untyped-call]
        jsonschema.validators.validator_for(schema), {"multipleOf": _validate_multiple_of}
    )
    # With `$schema`, a reference to the root would select the unextended class again.
    root = {key: item for key, item in schema.items() if key != "$schema"}
    try:
        # An empty registry, so that a `$ref` is never fetched.
        jsonschema.validate(value, root, validator_class, registry=Registry())
    except jsonschema.ValidationError as error:
        reason = _truncate_reason(error.message)
        raise LeanchatError(
            f"The reply does not match the schema at {error.json_path}: {reason}.",
            remedy="retry",
        ) from error
    except Unresolvable as error:
        raise LeanchatError(f"The schema refers to {error.ref}, which is not in it.") from error
    except RecursionError as error:
        raise LeanchatError("The schema's references go too deep to check the reply.") from error
    return text


def _validate_multiple_of(
    validator: Any, divisor: float, instance: Any, schema: JsonObject
) -> Iterator[Exception]:
    """Use decimal arithmetic: in binary floating point, 19.99 is not a multiple of 0.01."""
    import jsonschema

    if validator.is_type(instance, "number") and (
        math.inf in (abs(instance), divisor) or Fraction(str(instance)) % Fraction(str(divisor))
    ):
        yield jsonschema.ValidationError(f"{instance!r} is not a multiple of {divisor}")


def _truncate_reason(reason: str) -> str:
    """Keep the end: a jsonschema message starts with the value and ends with the error."""
    return (
        reason if len(reason) <= _MAX_REASON_CHARACTERS else f"…{reason[-_MAX_REASON_CHARACTERS:]}"
    )
