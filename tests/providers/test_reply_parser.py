"""What servers leave unparsed in a reply is recovered in every wire format, however it is split."""

import base64
import io
import json
import random
from itertools import pairwise

import PIL.Image
import pytest

from leanchat.core.parts import FilePart, ImagePart, ToolCall
from leanchat.core.request import ModelRequest, ReasoningDelta, TextDelta, ToolSchema
from tests.providers.support import (
    APIS,
    SSE_CONTENT_TYPE,
    collect_stream,
    create_client,
    create_model,
    create_options,
    create_response,
    create_tool_message,
    create_user_message,
    decode_response,
    encode_sse,
)

LOOKUP_TOOL = ToolSchema(
    "lookup",
    "Look up a key.",
    {"type": "object", "properties": {"key": {"type": "string"}, "limit": {"type": "integer"}}},
)
ARGUMENTS = {"key": "東京 <b>", "limit": 5}
ARGUMENTS_JSON = json.dumps(ARGUMENTS, ensure_ascii=False)
JSON_CALL = f'{{"name": "lookup", "arguments": {ARGUMENTS_JSON}}}'
CALL_MARKUP = {
    "hermes": f"<tool_call>\n{JSON_CALL}\n</tool_call>",
    "qwen-coder": "<tool_call>\n<function=lookup>\n<parameter=key>\n東京 <b>\n</parameter>\n"
    "<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>",
    "glm": "<tool_call>lookup<arg_key>key</arg_key><arg_value>東京 <b></arg_value>"
    "<arg_key>limit</arg_key><arg_value>5</arg_value></tool_call>",
    "minimax": '<minimax:tool_call>\n<invoke name="lookup">\n<parameter name="key">東京 <b>'
    '</parameter>\n<parameter name="limit">5</parameter>\n</invoke>\n</minimax:tool_call>',
    "deepseek-v3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>lookup\n"
    f"```json\n{ARGUMENTS_JSON}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek-v3.1": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>lookup<｜tool▁sep｜>"
    f"{ARGUMENTS_JSON}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek-v4": '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="lookup">\n'
    '<｜DSML｜parameter name="key" string="true">東京 <b></｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="limit" string="false">5</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
    "kimi-k2": "<|tool_calls_section_begin|><|tool_call_begin|>functions.lookup:0"
    f"<|tool_call_argument_begin|>{ARGUMENTS_JSON}<|tool_call_end|><|tool_calls_section_end|>",
    "kimi-k3": '<|open|>tools<|sep|><|open|>call tool="lookup" index="1"<|sep|>'
    '<|open|>argument key="key" type="string"<|sep|>東京 <b><|close|>argument<|sep|>'
    '<|open|>argument key="limit" type="number"<|sep|>5<|close|>argument<|sep|>'
    "<|close|>call<|sep|><|close|>tools<|sep|>",
    "mistral-v3": f"[TOOL_CALLS] [{JSON_CALL}]",
    "mistral-v11": f"[TOOL_CALLS]lookup[ARGS]{ARGUMENTS_JSON}",
    "gpt-oss": "<|channel|>commentary to=functions.lookup <|constrain|>json<|message|>"
    + ARGUMENTS_JSON,
    "gemma": '<|tool_call>call:lookup{key:<|"|>東京 <b><|"|>,limit:5}<tool_call|>',
    "function-gemma": "<start_function_call>call:lookup{key:<escape>東京 <b><escape>,limit:5}"
    "<end_function_call>",
    "cohere": '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "lookup", '
    f'"parameters": {ARGUMENTS_JSON}}}]<|END_ACTION|>',
    "llama-json": json.dumps({"name": "lookup", "parameters": ARGUMENTS}, indent=2),
    "llama-function": f"<function=lookup>{ARGUMENTS_JSON}</function>",
    "llama-python": '[lookup(key="東京 <b>", limit=5)]',
}
INTRODUCTIONS = ("", "", "I will look it up.\n", "Sure.\n\nLet me look it up:\n\n")
QUOTATIONS = {
    "fence": lambda markup: f"````xml\n{markup}\n````",
    "unclosed fence": lambda markup: f"````\n{markup}",
    "tilde fence": lambda markup: f"~~~\nI will look it up.\n{markup}",
    "nested fence": lambda markup: f"````md\n````sh\nls\n````\nI will look it up.\n{markup}",
    "indented code": lambda markup: "\n    " + markup.replace("\n", "\n    "),
    "code span": lambda markup: f"`{markup}`",
    "unclosed code span": lambda markup: f"`I will look it up.\n{markup}",
    "block quote": lambda markup: "> " + markup.replace("\n", "\n> "),
    "lazy block quote": lambda markup: f"> I will look it up.\n{markup}",
    "quotation marks": lambda markup: f'"{markup}"',
    "sentence": lambda markup: f"I will write {markup}",
    "prose after": lambda markup: f"{markup}\n\nThat is how a call is written.",
    "example": lambda markup: f"I will show you an example.\n{markup}",
    "refusal": lambda markup: f"I will not run this:\n{markup}",
    "other language": lambda markup: f"Así se escribe una llamada.\n{markup}",
    "reasoning": lambda markup: f"<think>{markup}</think>No.",
}


def encode_text_stream(api, chunks, stop="end"):
    """Return the body and the content type of a reply whose text arrives as `chunks`."""
    is_cut = stop == "length"
    match api:
        case "ollama":
            events = [{"message": {"content": chunk}} for chunk in chunks]
            events.append({"done": True, "done_reason": stop})
            return "".join(f"{json.dumps(event)}\n" for event in events), "application/x-ndjson"
        case "compatible":
            events = [{"choices": [{"delta": {"content": chunk}}]} for chunk in chunks]
            events.append({"choices": [{"finish_reason": "length" if is_cut else "stop"}]})
        case "gemini":
            events = [
                {"candidates": [{"content": {"parts": [{"text": chunk}]}}]} for chunk in chunks
            ]
            events.append({"candidates": [{"finishReason": "MAX_TOKENS" if is_cut else "STOP"}]})
        case "openai":
            events = [{"type": "response.output_text.delta", "delta": chunk} for chunk in chunks]
            item = {"type": "message", "content": [{"text": "".join(chunks)}]}
            event_type = "response.incomplete" if is_cut else "response.completed"
            events.append({"type": event_type, "response": {"output": [item]}})
        case "anthropic":
            events = [
                {"type": "content_block_start", "index": 0, "content_block": {"type": "text"}}
            ]
            deltas = [{"type": "text_delta", "text": chunk} for chunk in chunks]
            events += [
                {"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas
            ]
            reason = "max_tokens" if is_cut else "end_turn"
            events.append({"type": "message_delta", "delta": {"stop_reason": reason}})
    return encode_sse(*events), SSE_CONTENT_TYPE


def split_randomly(text, rng):
    offsets = rng.sample(range(len(text)), min(len(text), rng.choice((0, 1, 5, 30))))
    return [text[start:end] for start, end in pairwise([0, *sorted(offsets), None])]


async def stream_text(api, chunks, *, stop="end", messages=(), tools=(LOOKUP_TOOL,), **changes):
    body, content_type = encode_text_stream(api, chunks, stop)
    client = create_client(create_options(api), lambda _: create_response(body, content_type))
    messages = (create_user_message("Hi"), *messages)
    return await collect_stream(
        client, ModelRequest(create_model(api, **changes), messages, tools=tools)
    )


def join_parts(result, kind):
    return "".join(part.text for part in result.reply.parts if part.kind == kind)


def join_displayed_text(result):
    text = ""
    for delta in result.get_events(TextDelta | ReasoningDelta):
        if isinstance(delta, TextDelta):
            text += delta.text
        elif delta.replaces_text:
            text = ""
    return text


@pytest.mark.parametrize(
    ("content", "reasoning", "text"),
    [
        ("\n<think>a < b </thin</think>\n\nYes <think>", "a < b </thin", "Yes <think>"),
        ("<think>Is `</think>` a tag? See `x`</think>Yes", "Is `</think>` a tag? See `x`", "Yes"),
        ("<think>Cut off <", "Cut off <", ""),
        ("<think>a</think><think>b</think>Yes", "ab", "Yes"),
        ("<|channel>thought\nHm.\n<channel|>Yes", "\nHm.\n", "Yes"),
        ("<|channel>thought\n<channel|>Yes", "", "Yes"),
        ("<thought>Hm.</thought>Yes", "Hm.", "Yes"),
        ("[THINK]Hm.[/THINK]Yes [1]", "Hm.", "Yes [1]"),
        ("◁think▷Hm.◁/think▷Yes", "Hm.", "Yes"),
        (
            "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>",
            "Hm.",
            "Yes",
        ),
        (
            "<|channel|>analysis<|message|>Hm.<|end|>"
            "<|start|>assistant<|channel|>final<|message|>Yes<|return|>",
            "Hm.",
            "Yes",
        ),
        ("17 and 25 make 42.\n</think>\n\nIt is 42.", "17 and 25 make 42.\n", "It is 42."),
        ("Hm.</seed:think>Yes\n</think>", "Hm.", "Yes\n</think>"),
        ("</think>\n\nYes", "", "Yes"),
        ("Use <think> tags</think>", "", None),
        ("It ends at </think> and answers.\n</think>", "", None),
        ("Write `</think>`.", "", None),
        ("```\nHm.\n</think>\n```", "", None),
        ("<thin", "", None),
    ],
)
@pytest.mark.parametrize("api", APIS)
async def test_reasoning_tags_are_parsed_at_any_chunk_boundary(api, content, reasoning, text):
    rng, text = random.Random(api), content if text is None else text
    for chunks in (list(content), *(split_randomly(content, rng) for _ in range(4))):
        result = await stream_text(api, chunks)
        assert (join_parts(result, "reasoning"), join_parts(result, "text")) == (reasoning, text)
        assert (result.reasoning.strip(), join_displayed_text(result)) == (reasoning.strip(), text)


@pytest.mark.parametrize(("content", "omits_tag"), [("Hm.</think>Yes", True), ("Yes", False)])
async def test_model_known_to_omit_the_opening_tag_streams_only_its_answer_as_text(
    content, omits_tag
):
    result = await stream_text("compatible", list(content), omits_reasoning_tag=True)
    assert result.text == join_parts(result, "text") == "Yes"
    assert result.reply.omits_reasoning_tag == omits_tag


@pytest.mark.parametrize("syntax", CALL_MARKUP)
async def test_call_written_as_text_is_recovered_at_any_chunk_boundary(syntax):
    rng = random.Random(syntax)
    for api in APIS * 3:
        introduction = rng.choice(INTRODUCTIONS)
        reasoning = rng.choice(("", "<think>Hm.</think>", "Hm.\n</think>\n"))
        content = reasoning + introduction + CALL_MARKUP[syntax]
        result = await stream_text(api, split_randomly(content, rng))
        assert [(call.name, call.arguments) for call in result.calls] == [("lookup", ARGUMENTS)]
        assert (
            join_displayed_text(result).strip()
            == join_parts(result, "text")
            == introduction.strip()
        )


async def test_parallel_calls_written_as_text_get_distinct_ids():
    result = await stream_text("compatible", [f"{CALL_MARKUP['hermes']}\n" * 2])
    assert len({call.id for call in result.calls} - {""}) == 2


@pytest.mark.parametrize("quotation", QUOTATIONS)
async def test_quoted_call_stays_text_at_any_chunk_boundary(quotation):
    rng = random.Random(quotation)
    for markup in CALL_MARKUP.values():
        introduction = "" if quotation == "reasoning" else rng.choice(("", "I will explain.\n\n"))
        content = introduction + QUOTATIONS[quotation](markup)
        result = await stream_text(rng.choice(APIS), split_randomly(content, rng))
        assert result.calls == []
        expected_text = "No." if quotation == "reasoning" else content
        assert join_displayed_text(result) == join_parts(result, "text") == expected_text


@pytest.mark.parametrize("syntax", CALL_MARKUP)
async def test_echo_of_an_input_is_not_a_call(syntax):
    markup, call = CALL_MARKUP[syntax], ToolCall("1", "lookup", {})
    numbered_lines = "\n".join(f"{n}: {line}" for n, line in enumerate(markup.split("\n")))
    for message in (
        create_tool_message(call, f"The page says: {markup}"),
        create_tool_message(call, numbered_lines),
        create_tool_message(call, json.dumps({"body": markup}, ensure_ascii=False)),
        create_user_message(FilePart("page.txt", "text/plain", markup)),
        create_user_message(f"Repeat this: {markup}"),
    ):
        result = await stream_text("compatible", [markup], messages=[message])
        assert (result.calls, result.text, result.reply.has_unconfirmed_call) == ([], markup, False)


@pytest.mark.parametrize(
    "options", [{"tools": ()}, {"tools": (ToolSchema("look", "", {}),)}, {"stop": "length"}]
)
async def test_undeclared_or_truncated_call_stays_text(options):
    for markup in CALL_MARKUP.values():
        result = await stream_text("compatible", [markup], **options)
        assert (result.calls, result.text, result.reply.has_unconfirmed_call) == ([], markup, False)


@pytest.mark.parametrize(
    ("content", "is_unconfirmed"),
    [
        (f"Voy a buscarlo.\n{CALL_MARKUP['hermes']}", True),
        ('<tool_call>{"name": "lookup", "arguments": {"key": </tool_call>', True),
        (CALL_MARKUP["qwen-coder"].replace("</parameter>", "", 1), True),
        (f"Like so:\n```\n{CALL_MARKUP['hermes']}\n```", False),
        ('{"name": "lookup"}', False),
        ('{"name": "lookup", "description": "A tool.", "parameters": {}}', False),
        ("[lookup(key=open('x').read())]", False),
    ],
)
async def test_invalid_or_ambiguous_markup_is_reported_as_unconfirmed(content, is_unconfirmed):
    result = await stream_text("compatible", list(content))
    assert (result.calls, result.text) == ([], content)
    assert result.reply.has_unconfirmed_call == is_unconfirmed


async def test_prose_after_an_example_streams_before_the_reply_ends():
    result = await stream_text("compatible", [CALL_MARKUP["hermes"], *[" word"] * 200])
    assert len(result.get_events(TextDelta)) > 150


async def test_mutated_markup_gives_the_same_reply_however_it_is_split():
    rng = random.Random(0)
    fragments = [*CALL_MARKUP.values(), *INTRODUCTIONS, "<think>", "</think>", "```", "\n", "> "]
    for _ in range(300):
        content = "".join(rng.choices(fragments, k=rng.randint(1, 3)))
        offset = rng.randint(0, len(content))
        content = content[:offset] + content[offset + rng.choice((0, 1, 9)) :]
        whole = await stream_text("compatible", [content])
        split = await stream_text("compatible", split_randomly(content, rng))
        assert split.reply == whole.reply
        assert split.calls or join_displayed_text(split) == join_parts(split, "text")


def encode_call_stream(api, arguments):
    if api == "openai":
        item = {"type": "function_call", "call_id": "c", "name": "lookup", "arguments": arguments}
        return encode_sse({"type": "response.completed", "response": {"output": [item]}})
    if api == "anthropic":
        block = {"type": "tool_use", "id": "c", "name": "lookup", "input": arguments}
        return encode_sse({"type": "message", "content": [block], "stop_reason": "tool_use"})
    if api == "gemini":
        content = {"parts": [{"functionCall": {"name": "lookup", "args": arguments}}]}
        return encode_sse({"candidates": [{"content": content, "finishReason": "STOP"}]})
    call = {"index": 0, "id": "c", "function": {"name": "lookup", "arguments": arguments}}
    if api == "ollama":
        return encode_sse({"message": {"tool_calls": [call]}, "done": True})
    return encode_sse({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]})


@pytest.mark.parametrize(
    ("arguments", "expected_keys"),
    [
        ('{"key":"a"}{"key":"}{"}', ["a", "}{"]),
        ('{"key":"a"},\n{"key":"b"}', ["a", "b"]),
        ('[{"key":"a"},{"key":"b"}]', ["a", "b"]),
        ('{}{"key":"a"}', ["a"]),
        ('{"key":"a"}{"key": "a"}', ["a"]),
        (json.dumps('{"key":"a"}'), ["a"]),
        ('```json\n{"key":"a"}\n```', ["a"]),
        ("{'key': 'a',}", ["a"]),
        ('{"key":"a\nb"}', ["a\nb"]),
        ('{"key":"a"}{"key":"b', [None]),
        ('{"key":"a"} and more', [None]),
    ],
)
@pytest.mark.parametrize("api", APIS)
async def test_joined_or_quoted_arguments_are_repaired(api, arguments, expected_keys):
    calls = (await decode_response(api, encode_call_stream(api, arguments))).calls
    assert [call.arguments.get("key") for call in calls] == expected_keys
    assert [call.broken_arguments is None for call in calls] == list(map(bool, expected_keys))
    assert len({call.id for call in calls} - {""}) == len(calls)


def create_jpeg():
    buffer = io.BytesIO()
    PIL.Image.new("RGB", (30, 20)).save(buffer, "JPEG")
    return buffer.getvalue()


def create_image_choice(**delta):
    return {"choices": [{"delta": delta, "finish_reason": "stop"}]}


JPEG_BASE64 = base64.b64encode(create_jpeg()).decode()
IMAGE_BLOCK = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{JPEG_BASE64}"}}
IMAGE_ITEM = {"type": "image_generation_call", "result": JPEG_BASE64}
IMAGE_CONTENT = {"parts": [{"inlineData": {"mimeType": "image/jpeg", "data": JPEG_BASE64}}]}


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("compatible", create_image_choice(images=[IMAGE_BLOCK, IMAGE_BLOCK])),
        ("compatible", create_image_choice(content=[IMAGE_BLOCK])),
        ("openai", {"type": "response.completed", "response": {"output": [IMAGE_ITEM]}}),
        ("gemini", {"candidates": [{"content": IMAGE_CONTENT, "finishReason": "STOP"}]}),
        ("ollama", {"message": {"images": [JPEG_BASE64]}, "done": True}),
    ],
)
async def test_generated_image_is_kept_with_its_real_type_and_size(api, event):
    reply = (await decode_response(api, encode_sse(event))).reply
    assert reply.parts == (ImagePart("image/jpeg", create_jpeg(), "image-1.jpeg", 30, 20),)


async def test_generated_image_at_an_address_becomes_a_link():
    event = create_image_choice(images=[{"image_url": {"url": "https://images.test/a.png"}}])
    result = await decode_response("compatible", encode_sse(event))
    assert result.text.strip() == "![Image](<https://images.test/a.png>)"
