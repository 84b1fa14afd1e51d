"""Rewrites an arbitrary JSON Schema into the subset that a provider accepts.

Unsupported keywords move into the description, where the model still reads them. A tool's schema
is only ever relaxed, which is safe because the tool validates its own arguments.
"""

import functools
import json
import pickle
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from leanchat.core.model import ApiFormat
from leanchat.core.parts import JsonObject

MAX_DEPTH = 24
MAX_REF_EXPANSIONS = 300

_JSON_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_JSON_TYPE_BY_CLASS = {str: "string", bool: "boolean", int: "integer", float: "number"}
_COMBINATORS = ("anyOf", "oneOf", "allOf")
_ANTHROPIC_PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_REFERENCE_KEYWORDS = ("$ref", "$defs", "definitions", "$id", "id", "$anchor")
_DROPPED_KEYWORDS = {"$schema", "$comment", "discriminator", *_REFERENCE_KEYWORDS}

_KeywordTypes = Mapping[str, tuple[type, ...]]
"""The keywords to copy unchanged, each with the valid types of its value."""

_MINIMAL_KEYWORDS: _KeywordTypes = {"title": (str,), "description": (str,), "enum": (list,)}
_GEMINI_KEYWORDS: _KeywordTypes = {
    **_MINIMAL_KEYWORDS,
    **dict.fromkeys(("minimum", "maximum"), (int, float)),
    **dict.fromkeys(("minItems", "maxItems"), (int,)),
}
_STANDARD_KEYWORDS: _KeywordTypes = {
    **_GEMINI_KEYWORDS,
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum", "multipleOf"), (int, float)),
    **dict.fromkeys(("minLength", "maxLength", "minProperties", "maxProperties"), (int,)),
    **dict.fromkeys(("const", "default"), (str, int, float, bool, list, dict, type(None))),
    "format": (str,),
    "pattern": (str,),
    "uniqueItems": (bool,),
}
_REPETITION_KEYWORDS = ("minItems", "maxItems", "minLength", "maxLength", "pattern")
"""llama.cpp compiles all tools into one grammar, and these can exceed its limits or its syntax."""


def adapt_tool_schema(schema: JsonObject, api: ApiFormat, *, is_local: bool = False) -> JsonObject:
    """Return an object schema with `properties`. The result is cached and must not be mutated."""
    # Any compatible server may be llama.cpp behind a proxy.
    may_compile_grammar = is_local or api in ("compatible", "ollama")
    return _adapt_pickled_schema(pickle.dumps(schema), api, may_compile_grammar)


def adapt_response_schema(schema: JsonObject, api: ApiFormat) -> JsonObject:
    """Adapt a structured output schema. Only Anthropic and Gemini restrict it."""
    if api == "anthropic":
        return _SchemaRewriter(schema, _MINIMAL_KEYWORDS, close_objects=True).rewrite_root()
    if api == "gemini":
        return _SchemaRewriter(schema, _GEMINI_KEYWORDS, flatten=True).rewrite_root()
    return schema


def create_shallow_schema(schema: JsonObject) -> JsonObject:
    """Reduce a result of `adapt_tool_schema` to the names and types of its top-level properties."""
    properties = {
        name: {"type": subschema["type"]} if "type" in subschema else {}
        for name, subschema in schema["properties"].items()
    }
    shallow_schema = {"properties": properties, "required": schema.get("required", [])}
    return adapt_tool_schema(shallow_schema, "ollama")


@functools.lru_cache(maxsize=2048)
def _adapt_pickled_schema(
    pickled_schema: bytes, api: ApiFormat, may_compile_grammar: bool
) -> JsonObject:
    """Cached because every request repeats the same tools. Pickling makes the schema hashable."""
    flatten = api in ("gemini", "ollama")
    keywords = _GEMINI_KEYWORDS if flatten else _STANDARD_KEYWORDS
    if may_compile_grammar:
        keywords = {key: keywords[key] for key in keywords if key not in _REPETITION_KEYWORDS}
    rewriter = _SchemaRewriter(pickle.loads(pickled_schema), keywords, flatten=flatten)
    root = rewriter.rewrite_root(inline_root_ref=True)
    for combinator in _COMBINATORS:
        if branches := root.pop(combinator, None):
            branches = [rewriter.inline_ref(branch) for branch in branches]
            _merge_branches(root, branches, is_all_of=combinator == "allOf")
    root.pop("enum", None)
    root.pop("const", None)
    root |= {"type": "object", "properties": root.get("properties", {})}
    if api == "anthropic":
        _move_invalid_properties_to_description(root)
    return root


class _SchemaRewriter:
    """Copies `root`, keeping only the structural keywords and `keywords`.

    `flatten` inlines references and merges `allOf`. `close_objects` forbids additional properties.
    """

    def __init__(
        self,
        root: JsonObject,
        keywords: _KeywordTypes,
        *,
        flatten: bool = False,
        close_objects: bool = False,
    ) -> None:
        self._root = root
        self._keywords = keywords
        self._flatten = flatten
        self._close_objects = close_objects
        self._expansion_count = 0
        self._names_by_ref: dict[str, str] = {}
        """The name in the output's `$defs` of each reference that was not inlined."""

    def rewrite_root(self, *, inline_root_ref: bool = False) -> JsonObject:
        root = self._rewrite_node(self._root, (), 0, inline_ref=inline_root_ref)
        definitions: JsonObject = {}
        # Rewriting a definition may add further references.
        while refs := [ref for ref, name in self._names_by_ref.items() if name not in definitions]:
            for ref in refs:
                definitions[self._names_by_ref[ref]] = self._rewrite_definition(ref)
        return root | {"$defs": definitions} if definitions else root

    def inline_ref(self, rewritten_schema: JsonObject) -> JsonObject:
        """Return the target of `rewritten_schema` if it is a reference, else the schema itself."""
        for ref, name in self._names_by_ref.items():
            if rewritten_schema.get("$ref") == f"#/$defs/{name}":
                return self._rewrite_definition(ref)
        return rewritten_schema

    def _rewrite_definition(self, ref: str) -> JsonObject:
        return self._rewrite_node(self._resolve_ref(ref), (), 1)

    def _rewrite_node(
        self, node: Any, ref_stack: tuple[str, ...], depth: int, inline_ref: bool = False
    ) -> JsonObject:
        """`ref_stack` holds the references that are being inlined, to detect a cycle."""
        if not isinstance(node, dict) or depth > MAX_DEPTH:
            return {}
        ref = node.get("$ref")
        if not isinstance(ref, str) or (target := self._resolve_ref(ref)) is None:
            return self._rewrite_keywords(node, ref_stack, depth)
        siblings = {key: value for key, value in node.items() if key != "$ref"}
        if not (self._flatten or inline_ref):
            name = self._names_by_ref.setdefault(ref, self._create_definition_name(ref))
            return {"$ref": f"#/$defs/{name}"} | self._rewrite_node(siblings, ref_stack, depth)
        self._expansion_count += 1
        if ref in ref_stack or self._expansion_count > MAX_REF_EXPANSIONS:
            target = {"type": target.get("type")}
        return self._rewrite_node(target | siblings, (*ref_stack, ref), depth + 1, inline_ref)

    def _rewrite_keywords(
        self, node: JsonObject, ref_stack: tuple[str, ...], depth: int
    ) -> JsonObject:
        def rewrite_child(child: Any) -> JsonObject:
            return self._rewrite_node(child, ref_stack, depth + 1)

        schema: JsonObject = {}
        unsupported: JsonObject = {}
        for key, value in node.items():
            if key == "type":
                if types := _parse_types(value):
                    schema[key] = types if len(types) > 1 else types[0]
            elif key == "properties" and isinstance(value, dict):
                schema[key] = {name: rewrite_child(child) for name, child in value.items()}
            elif key == "required" and isinstance(value, list):
                schema[key] = list(dict.fromkeys(name for name in value if isinstance(name, str)))
            elif key in ("items", "additionalProperties") and isinstance(value, dict):
                schema[key] = rewrite_child(value)
            elif key == "additionalProperties" and isinstance(value, bool):
                # `patternProperties` is removed, so its matches become additional properties.
                schema[key] = value or "patternProperties" in node
            elif key in _COMBINATORS and isinstance(value, list) and value:
                # Relaxed branches may overlap, which `oneOf` forbids.
                schema["anyOf" if key == "oneOf" else key] = list(map(rewrite_child, value))
            elif type(value) in self._keywords.get(key, ()) and _is_valid_value(key, value):
                schema[key] = value
            elif key == "const" and type(value) in _JSON_TYPE_BY_CLASS:
                schema |= {"type": _JSON_TYPE_BY_CLASS[type(value)], "enum": [value]}
            elif key not in _DROPPED_KEYWORDS and not key.startswith("x-"):
                unsupported[key] = value
        if "prefixItems" in node:
            schema.pop("items", None)
        return self._normalize_schema(schema, unsupported)

    def _normalize_schema(self, schema: JsonObject, unsupported: JsonObject) -> JsonObject:
        if self._flatten:
            _merge_branches(schema, schema.pop("allOf", []), is_all_of=True)
            if not all(type(value) in (str, int, float) for value in schema.get("enum", ())):
                unsupported["enum"] = schema.pop("enum")
            if "required" in schema:
                properties = schema.get("properties", {})
                schema["required"] = [name for name in schema["required"] if name in properties]
        if "array" in schema.get("type", ()):
            schema.setdefault("items", {})
        # Closing an object without `properties` would allow only `{}`; an API error is clearer.
        if self._close_objects and "properties" in schema:
            schema.setdefault("additionalProperties", False)
        _append_to_description(schema, unsupported)
        return schema

    def _resolve_ref(self, ref: str) -> JsonObject | None:
        """Return None for a dangling or external reference."""
        node: Any = self._root if ref == "#" or ref.startswith("#/") else None
        for segment in ref.split("/")[1:]:
            key = unquote(segment).replace("~1", "/").replace("~0", "~")
            if isinstance(node, list):
                node = {str(index): child for index, child in enumerate(node)}
            node = node.get(key) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else None

    def _create_definition_name(self, ref: str) -> str:
        name = re.sub(r"[^a-zA-Z0-9_]", "_", ref.rpartition("/")[2])
        while name in self._names_by_ref.values() or not name:
            name += "_"
        return name


def _parse_types(value: Any) -> list[str]:
    """Return the distinct valid types in the value of a `type` keyword."""
    names = [str(name).lower() for name in (value if isinstance(value, list) else [value])]
    return [name for name in dict.fromkeys(names) if name in _JSON_TYPES]


def _is_valid_value(keyword: str, value: Any) -> bool:
    if keyword == "enum":
        return bool(value)
    if keyword == "multipleOf":
        return bool(value > 0)
    return not keyword.endswith(("Items", "Length", "Properties")) or value >= 0


def _merge_branches(schema: JsonObject, branches: list[JsonObject], is_all_of: bool) -> None:
    """Add the properties of `branches` to `schema`.

    For `allOf`, a property is required if any branch requires it; otherwise only if all do.
    """
    for branch in branches:
        for name, subschema in branch.get("properties", {}).items():
            existing = schema.setdefault("properties", {}).setdefault(name, subschema)
            if existing != subschema:
                schema["properties"][name] = {"anyOf": [existing, subschema]}
        if is_all_of:
            schema |= {
                key: value for key, value in branch.items() if key not in (*schema, *_COMBINATORS)
            }
    required_by_branch = [branch.get("required", []) for branch in branches]
    required = [name for names in required_by_branch for name in names]
    if not is_all_of:
        required = [name for name in required if all(name in names for names in required_by_branch)]
    if required:
        schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *required]))
    if not is_all_of and any(required_by_branch):
        _append_to_description(schema, {"give one of": required_by_branch})
    if branches:
        schema.pop("additionalProperties", None)
        schema.pop("$ref", None)


def _move_invalid_properties_to_description(root: JsonObject) -> None:
    properties = root["properties"]
    if names := [name for name in properties if not _ANTHROPIC_PROPERTY_NAME.fullmatch(name)]:
        root.pop("additionalProperties", None)
        removed_properties = {name: properties.pop(name) for name in names}
        _append_to_description(root, {"more properties": removed_properties})


def _append_to_description(schema: JsonObject, keywords: JsonObject) -> None:
    if keywords:
        text = json.dumps(keywords, ensure_ascii=False)
        schema["description"] = f"{schema.get('description', '')} {text}".strip()
