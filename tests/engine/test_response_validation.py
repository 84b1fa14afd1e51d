"""Checking a response schema, and validating a reply against it."""

import functools

import pytest

from leanchat.core.errors import LeanchatError
from leanchat.engine.runs.response_validation import check_schema, unwrap_schema, validate_response

SCHEMA = {"type": "object", "required": ["total"]}
NAMED_SCHEMA = {"name": "invoice", "strict": True, "schema": SCHEMA}
DEEP_SCHEMA = functools.reduce(lambda inner, _: {"items": inner}, range(199), {})


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"$schema": 5}, "must be a string"),
        ({"$schema": "http://["}, "not a valid URI"),
        ({"type": "thing"}, "thing"),
        (DEEP_SCHEMA, "too deeply"),
    ],
)
def test_invalid_schema_error_names_the_cause(schema, expected):
    with pytest.raises(LeanchatError, match=expected):
        check_schema(schema)


@pytest.mark.parametrize("reply", ["[1]", "```json\n[1]\n```", " ```JSON\r\n[1]```\n", "```[1]```"])
def test_code_fence_is_removed(reply):
    assert validate_response(reply, {"type": "array"}) == "[1]"


@pytest.mark.parametrize(
    ("reply", "schema", "expected"),
    [
        ("NaN", {"type": "number"}, "not JSON"),
        ("1", {"$ref": "#"}, "references"),
        (f'"{"x" * 5000}"', {"type": "object"}, "not of type 'object'"),
    ],
    ids=["nan", "loop", "long"],
)
def test_validation_error_is_short_and_names_the_cause(reply, schema, expected):
    with pytest.raises(LeanchatError, match=expected) as raised:
        validate_response(reply, schema)
    assert len(raised.value.message) < 300


@pytest.mark.parametrize(
    "document",
    [
        SCHEMA,
        NAMED_SCHEMA,
        {"type": "json_schema", "json_schema": NAMED_SCHEMA},
        {"response_format": {"type": "json_schema", "json_schema": NAMED_SCHEMA}},
        {"format": {"type": "json_schema", **NAMED_SCHEMA}},
        {"type": "function", "function": {"name": "invoice", "parameters": SCHEMA}},
        {"name": "invoice", "input_schema": SCHEMA},
    ],
)
def test_provider_wrapper_is_removed(document):
    assert unwrap_schema(document) == SCHEMA


def test_schema_with_its_own_constraints_is_not_unwrapped():
    document = {"type": "array", "schema": SCHEMA}
    assert unwrap_schema(document) == document


def test_object_without_schema_keywords_is_rejected():
    with pytest.raises(LeanchatError, match=r"any reply.*`name`, `age`"):
        check_schema({"name": "string", "age": "number"})


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": "OBJECT"}, r"\$\.type.*'OBJECT'.*'object'"),
        ({"properties": {"total": {"type": "NUMBER"}}}, r"\$\.properties\.total\.type.*'NUMBER'"),
        ({"items": {"required": True}}, r"\$\.items\.required"),
    ],
)
def test_schema_error_names_the_key(schema, expected):
    with pytest.raises(LeanchatError, match=expected):
        check_schema(schema)


@pytest.mark.parametrize("dialect", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
def test_multiple_of_uses_decimal_arithmetic(dialect):
    schema = dialect | {"multipleOf": 0.01, "items": {"$ref": "#"}}
    for text in ("19.99", "[0.07, -4.35, 3, 1e300, true]"):
        assert validate_response(text, schema) == text
    for text in ("19.995", "[0.001]", "1e999"):
        with pytest.raises(LeanchatError, match=r"multiple of 0\.01|not JSON"):
            validate_response(text, schema)
