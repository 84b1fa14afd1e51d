"""Parses the markup in which the chat templates of open model families write tool calls."""

import ast
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from leanchat.core.arguments import evaluate_literal, normalize_json, parse_expression
from leanchat.core.parts import JsonObject


class ParsedCall(NamedTuple):
    """A call. Tagged syntaxes give every value of `arguments` as a string."""

    name: str
    arguments: JsonObject


_Match = tuple[list[ParsedCall], int] | None
"""The calls at an offset, and the offset after them."""

_NAME = r"([\w.-]{1,128})"
_NAMESPACE = r"(?:｜DSML｜[ ]?|\w+:)?"
_SEPARATOR = re.compile(
    rf"""(?:
      [\s;]+
    | </?{_NAMESPACE}(?:tool_calls?|function_calls?|calls|TOOLCALL)>
    | </function> | <tool_call\|> | <\|tool_call> | <(?:start|end)_function_call>
    | <\|(?:tool_call|tool_calls_section_(?:begin|end)|tool_call_(?:begin|start|end))\|>
    | <\|(?:python_(?:tag|start|end)|eom_id|eot_id|call|end|(?:START|END)_ACTION)\|>
    | (?:```\s*)?<｜tool▁calls?▁(?:begin|end)｜>
    | <\|(?:open|close)\|>(?:tools|message)<\|sep\|> | <\|start\|>assistant | \[TOOL_CALLS\]
    )*+""",
    re.VERBOSE,
)
"""What surrounds calls. Servers strip some of these tokens, so none is required."""
_JSON_HEADER = re.compile(
    rf"""
      function<｜tool▁sep｜>{_NAME}\s*```json  # DeepSeek V3
    | {_NAME}<｜tool▁sep｜>  # DeepSeek V3.1
    | (?:functions\.)?{_NAME}:\d+\s*<\|tool_call_argument_begin\|>  # Kimi K2
    | {_NAME}(?:\[CALL_ID\]\w+)?\[ARGS\] | (?<=\[TOOL_CALLS\]){_NAME}  # Mistral
    | (?:<\|channel\|>\w+\ ?)?to=functions\.{_NAME}[^{{]{{0,80}}<\|message\|>  # gpt-oss
    | <function={_NAME}>  # Llama 3.1
    """,
    re.VERBOSE,
)
"""A tool's name, which its arguments follow as a JSON object."""
_TAGGED_SYNTAXES = (
    # Each has the patterns before the parameters, before a value, after it, and after the call.
    (rf"<function={_NAME}>", r"<parameter=([^>\n]+)>\n?", r"\n?</parameter>", "</function>"),
    (
        rf'<{_NAMESPACE}invoke name="{_NAME}"/?>',
        rf'<{_NAMESPACE}parameter name="([^"]+)"[^>]*>',
        rf"</{_NAMESPACE}parameter>",
        rf"(?:</{_NAMESPACE}invoke>|(?<=/>))",
    ),
    (_NAME, r"<arg_key>([^<]+)</arg_key>\s*<arg_value>", "</arg_value>", "</tool_call>"),
    (
        rf'<\|open\|>call tool="{_NAME}"[^<]*<\|sep\|>',
        r'<\|open\|>argument key="([^"]+)"[^<]*<\|sep\|>',
        r"<\|close\|>argument<\|sep\|>",
        r"<\|close\|>call<\|sep\|>",
    ),
)
"""Qwen and Seed; DeepSeek V3.2 and later, and MiniMax; GLM; Kimi K3."""
_GEMMA_CALL = re.compile(
    rf'call:{_NAME}(\{{(?:<\|"\|>.*?<\|"\|>|<escape>.*?<escape>|[^<])*+)', re.DOTALL
)
_GEMMA_STRING_OR_KEY = re.compile(
    r'<\|"\|>(.*?)<\|"\|>|<escape>(.*?)<escape>|(?<=[{,])\s*+([^{}\[\]<:,"]++)(?=:)', re.DOTALL
)
_PYTHON_CALLS = re.compile(rf"\[\s*{_NAME}\(.*\)\s*\]", re.DOTALL)
_JSON_START = re.compile(r"\s*(?=[{\[])")
_CALL_KEYS = {"name", "tool_name", "arguments", "parameters", "type", "id", "tool_call_id"}

_decode_json = json.JSONDecoder(strict=False).raw_decode


def parse_calls(text: str) -> tuple[list[ParsedCall], int]:
    """Return the consecutive calls at the start of `text`, and the offset after their markup."""
    calls: list[ParsedCall] = []
    offset = _skip_separators(text, 0)
    while match := _parse_next_calls(text, offset):
        calls += match[0]
        offset = _skip_separators(text, match[1])
    return calls, offset


def decode_json_value(text: str, offset: int) -> tuple[Any, int]:
    """Return the JSON object or array at `offset` and its end. Raise ValueError if it is none."""
    if not (match := _JSON_START.match(text, offset)):
        raise ValueError(f"no JSON object or array at offset {offset}")
    try:
        value, end = _decode_json(text, match.end())
        return normalize_json(value), end
    except RecursionError as error:
        raise ValueError(f"the JSON at offset {offset} is nested too deeply") from error


def _skip_separators(text: str, offset: int) -> int:
    match = _SEPARATOR.match(text, offset)
    return match.end() if match else offset


def _parse_next_calls(text: str, offset: int) -> _Match:
    for parse in _PARSERS:
        try:
            if match := parse(text, offset):
                return match
        except ValueError:
            continue
    return None


def _parse_json_calls(text: str, offset: int) -> _Match:
    """Parse `{"name": …, "arguments": …}`, or an array of them: Hermes, Llama 3, Cohere."""
    value, end = decode_json_value(text, offset)
    calls = []
    for call in value if isinstance(value, list) else [value]:
        if isinstance(call, dict) and isinstance(call.get("function"), dict):
            call = call["function"]
        if not isinstance(call, dict) or not call.keys() <= _CALL_KEYS:
            return None
        arguments = call.get("arguments", call.get("parameters"))
        if isinstance(arguments, str):
            arguments, _ = decode_json_value(arguments, 0)
        elif arguments is None and offset:  # Without any tag, {"name": …} alone is data.
            arguments = {}
        calls.append(_create_call(call.get("name") or call.get("tool_name"), arguments))
    return (calls, end) if calls else None


def _parse_headed_call(text: str, offset: int) -> _Match:
    if not (header := _JSON_HEADER.match(text, offset)):
        return None
    arguments, end = decode_json_value(text, header.end())
    return [_create_call(header[header.lastindex or 0], arguments)], end


def _parse_tagged_call(patterns: tuple[str, str, str, str], text: str, offset: int) -> _Match:
    call_start, value_start, value_end, call_end = patterns
    if not (header := re.compile(call_start).match(text, offset)):
        return None
    # Values are not escaped, so a closing tag counts only before another value or the call's end.
    parameter = re.compile(
        rf"\s*{value_start}(.*?){value_end}(?=\s*(?:{value_start}|{call_end}))", re.DOTALL
    )
    arguments, offset = {}, header.end()
    while match := parameter.match(text, offset):
        if len(re.findall(value_start, match[2])) > len(re.findall(value_end, match[2])):
            return None  # A closing tag is missing, so two values have merged.
        arguments[match[1]], offset = match[2], match.end()
    footer = re.compile(rf"\s*{call_end}").match(text, offset)
    return footer and ([ParsedCall(header[1], arguments)], footer.end())


def _parse_gemma_call(text: str, offset: int) -> _Match:
    """Gemma writes JSON with unquoted keys, and a special token around unescaped strings."""
    if not (match := _GEMMA_CALL.match(text, offset)):
        return None
    source = _GEMMA_STRING_OR_KEY.sub(
        lambda token: json.dumps(token[token.lastindex or 0]), match[2].rstrip()
    )
    arguments, end = decode_json_value(source, 0)
    return ([_create_call(match[1], arguments)], match.end()) if end == len(source) else None


def _parse_python_calls(text: str, offset: int) -> _Match:
    """Parse `[name(key=value), …]`: Llama 3.2 and 4, and LFM2."""
    match = _PYTHON_CALLS.match(text, offset)
    if not match or not isinstance(expression := parse_expression(match[0]), ast.List):
        return None
    calls = []
    for node in expression.elts:
        match node:
            case ast.Call(func=ast.Name(id=name), args=[], keywords=keywords) if all(
                keyword.arg for keyword in keywords
            ):
                arguments = {keyword.arg: evaluate_literal(keyword.value) for keyword in keywords}
                calls.append(_create_call(name, arguments))
            case _:
                return None
    return calls, match.end()


def _create_call(name: Any, arguments: Any) -> ParsedCall:
    if not (isinstance(name, str) and isinstance(arguments, dict)):
        raise ValueError("`name` must be a string, and `arguments` an object")
    return ParsedCall(name, arguments)


_PARSERS: tuple[Callable[[str, int], _Match], ...] = (
    _parse_json_calls,
    _parse_headed_call,
    _parse_gemma_call,
    _parse_python_calls,
    *(partial(_parse_tagged_call, patterns) for patterns in _TAGGED_SYNTAXES),
)
