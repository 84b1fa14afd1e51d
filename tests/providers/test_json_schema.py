"""Rewriting of tool and response schemas for each provider."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from leanchat.providers.formats.json_schema import adapt_response_schema, adapt_tool_schema
from tests.providers.support import APIS, READ_FILE_TOOL


def build_object_schema(**properties):
    return {"type": "object", "properties": properties}


NODE = build_object_schema(
    name={"type": "string"}, children={"type": "array", "items": {"$ref": "#/$defs/N"}}
)
BY_ID = build_object_schema(id={"type": "integer"}, mode={"const": "id"}) | {
    "required": ["id", "mode"]
}
BY_NAME = build_object_schema(name={"type": "string"}, mode={"const": "name"}) | {
    "required": ["name", "mode"]
}
EDGE_CASE_SCHEMAS = {
    "empty": {},
    "nullable": build_object_schema(
        a={"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}
    ),
    "constants": build_object_schema(
        a={"const": "x"}, b={"type": "integer", "enum": [1, 2]}, c={"enum": [True]}
    ),
    "bare_array": build_object_schema(a={"type": "array"}, b={"type": ["array", "null"]}),
    "tuple": build_object_schema(
        a={"type": "array", "items": [{"type": "string"}, {"type": "number"}]}
    ),
    "recursive": {"$ref": "#/$defs/N", "$defs": {"N": NODE}},
    "pointers": build_object_schema(
        a={"type": "string"}, b={"$ref": "#/properties/a"}, c={"$ref": "#"}
    ),
    "dangling": build_object_schema(
        a={"$ref": "#/nowhere"}, b={"$ref": "https://example.com/s.json"}
    ),
    "root_union": {"oneOf": [{"$ref": "#/definitions/A"}, BY_NAME], "definitions": {"A": BY_ID}},
    "root_all": {"allOf": [BY_ID, build_object_schema(more={"type": "boolean"})]},
    "draft_4": build_object_schema(
        a={"type": "Number", "minimum": 0, "exclusiveMinimum": True, "required": True}
    )
    | {"$schema": "http://json-schema.org/draft-04/schema#"},
    "invalid_names": build_object_schema(
        **{"$filter[0]": {"type": "any"}, "type": True, "$ref": {"type": "null"}}
    ),
}
VALID_INSTANCES = {
    "empty": [{}],
    "nullable": [{"a": None}, {"a": "x"}],
    "constants": [{"a": "x", "b": 2, "c": True}],
    "bare_array": [{"a": [1, "x"], "b": None}],
    "tuple": [{"a": ["x", 1]}],
    "recursive": [{"name": "a", "children": [{"children": [{"name": "c"}]}]}],
    "pointers": [{"b": "x", "c": {"a": "y"}}],
    "dangling": [{"a": 1, "b": {}}],
    "root_union": [{"id": 1, "mode": "id"}, {"name": "x", "mode": "name"}],
    "root_all": [{"id": 1, "mode": "id", "more": True}],
    "draft_4": [{"a": 1.5}],
    "invalid_names": [{"$filter[0]": "x", "type": 1}],
}


def assert_valid_tool_schema(schema):
    Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object"
    assert isinstance(schema["properties"], dict)
    assert not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "$ref"}


@pytest.mark.parametrize("api", APIS)
def test_simple_schema_is_unchanged(api):
    assert adapt_tool_schema(READ_FILE_TOOL.schema, api) == READ_FILE_TOOL.schema


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("name", EDGE_CASE_SCHEMAS)
def test_rewritten_schema_is_valid_and_accepts_all_original_instances(name, api):
    original = copy.deepcopy(EDGE_CASE_SCHEMAS[name])
    schema = adapt_tool_schema(EDGE_CASE_SCHEMAS[name], api)
    assert_valid_tool_schema(schema)
    for instance in VALID_INSTANCES[name]:
        Draft202012Validator(schema).validate(instance)
    assert EDGE_CASE_SCHEMAS[name] == original


@pytest.mark.parametrize("api", ["anthropic", "gemini"])
@pytest.mark.parametrize(
    ("name", "invalid_instance"),
    [
        ("constants", {"a": "y"}),
        ("pointers", {"b": 1}),
        ("recursive", {"children": [1]}),
        ("root_union", {"id": 1}),
        ("root_all", {"mode": "id"}),
    ],
)
def test_rewritten_schema_still_rejects_invalid_instances(name, invalid_instance, api):
    assert not Draft202012Validator(adapt_tool_schema(EDGE_CASE_SCHEMAS[name], api)).is_valid(
        invalid_instance
    )


def test_unsupported_keywords_move_into_the_description():
    word = {"type": "string", "description": "A word.", "pattern": "^a+$"}
    assert adapt_tool_schema(build_object_schema(a=word), "gemini")["properties"]["a"] == {
        "type": "string",
        "description": 'A word. {"pattern": "^a+$"}',
    }
    schema = adapt_tool_schema(EDGE_CASE_SCHEMAS["invalid_names"], "anthropic")
    assert list(schema["properties"]) == ["type"]
    assert "$filter[0]" in schema["description"]


def test_exponential_references_have_bounded_size():
    definitions = {
        f"D{index}": build_object_schema(
            **{name: {"$ref": f"#/$defs/D{index + 1}"} for name in "ab"}
        )
        for index in range(60)
    }
    for api in APIS:
        assert (
            len(json.dumps(adapt_tool_schema({"$ref": "#/$defs/D0", "$defs": definitions}, api)))
            < 50_000
        )


def test_anthropic_response_schema_has_closed_objects_and_no_bounds():
    schema = adapt_response_schema(
        build_object_schema(inner=build_object_schema(n={"type": "integer", "minimum": 1})),
        "anthropic",
    )
    inner = schema["properties"]["inner"]
    assert schema["additionalProperties"] is inner["additionalProperties"] is False
    assert inner["properties"]["n"] == {"type": "integer", "description": '{"minimum": 1}'}


KEYWORDS = st.sampled_from(
    ["type", "properties", "items", "required", "anyOf", "oneOf", "allOf", "$ref", "$defs", "a"]
) | st.sampled_from(["enum", "const", "minItems", "additionalProperties", "multipleOf"])
LEAVES = st.sampled_from([None, True, -1, 0, 2.5, "object", "array", "a", "#", "#/$defs/a"])
JSON_VALUES = st.recursive(
    LEAVES,
    lambda children: (
        st.lists(children, max_size=3) | st.dictionaries(KEYWORDS, children, max_size=3)
    ),
    max_leaves=8,
)


@given(st.dictionaries(KEYWORDS, JSON_VALUES, max_size=4), st.sampled_from(APIS))
def test_any_object_becomes_a_valid_schema(schema, api):
    assert_valid_tool_schema(adapt_tool_schema(schema, api))


def test_response_schema_without_properties_is_not_closed():
    schema = {"type": "object", "additionalProperties": {"type": "integer"}}
    assert adapt_response_schema(schema, "anthropic") == schema
