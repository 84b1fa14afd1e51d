"""Arguments are converted to the types that their schema declares."""

import pytest

from leanchat.core.arguments import coerce_arguments

INTEGER = {"type": "integer"}
DEFINITIONS = {
    "Page": {"type": "object", "properties": {"size": INTEGER}},
    "Loop": {"$ref": "#/$defs/Loop"},
}


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (INTEGER, "5", 5),
        (INTEGER, "5.0", 5),
        (INTEGER, "5.5", "5.5"),
        (INTEGER, "true", "true"),
        (INTEGER, "five", "five"),
        ({"type": "number"}, "-0.5", -0.5),
        ({"type": "number"}, "NaN", "NaN"),
        ({"type": "number"}, "1e999", "1e999"),
        ({"type": "boolean"}, "true", True),
        ({"type": "boolean"}, "False", False),
        ({"type": "array", "items": {"type": "string"}}, '["x","1"]', ["x", "1"]),
        ({"type": "array", "items": INTEGER}, "['1', 2]", [1, 2]),
        (
            {"type": "array", "prefixItems": [{"type": "string"}], "items": INTEGER},
            ["1", "2"],
            ["1", 2],
        ),
        ({"type": "array"}, "[" * 5000, "[" * 5000),
        ({"type": "object", "additionalProperties": INTEGER}, {"a": "1"}, {"a": 1}),
        ({"anyOf": [{"$ref": "#/$defs/Page"}, {"type": "null"}]}, '{"size": "2"}', {"size": 2}),
        ({"type": ["integer", "null"]}, "null", None),
        ({"enum": [1, 2]}, "2", 2),
        ({"type": "string"}, 10115, "10115"),
        ({"type": "string"}, "[1]", "[1]"),
        ({"type": ["string", "integer"]}, "5", "5"),
        ({}, "5", "5"),
        (True, "5", "5"),
        ({"$ref": "#/$defs/Loop"}, "5", "5"),
        ({"$ref": "https://schemas.test/integer"}, "5", "5"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_value_is_converted_only_if_the_schema_requires_it(schema, value, expected):
    root = {"type": "object", "properties": {"value": schema}, "$defs": DEFINITIONS}
    coerced = coerce_arguments({"value": value}, root)["value"]
    assert (coerced, type(coerced)) == (expected, type(expected))
