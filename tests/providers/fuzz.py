"""Fuzzes the decoders with mutated recordings: `python -m tests.providers.fuzz SECONDS [SEED]`.

Every input must produce either a one-line error, or a reply that every format can encode.
"""

import asyncio
import copy
import json
import os
import random
import re
import sys
import time
import traceback
from pathlib import Path

from pydantic import TypeAdapter

from leanchat.core.request import ModelResponse, RetryScheduled
from tests.providers.support import (
    APIS,
    create_assistant_message,
    create_model,
    create_user_message,
    decode_response,
    encode_request,
)

EDGE_CASE_VALUES = (
    *(None, True, 0, -1, 1.5, 10**30, "", " ", "x", "\ud83d", "<think>", "</think>", "{", "1e999"),
    *([], {}, [None], [[]], [{}], ["x"], {"type": None}, {"type": "text"}, {"text": 1}),
)
EDGE_CASE_BYTES = (b"\n", b"\r", b"\n\n", b"\0", b"\xff", b'"', b"\\", b"data: ", b"event: error\n")
OLLAMA_LINES = (
    {"message": {"role": "assistant", "content": "", "thinking": "Hm."}, "done": False},
    {"message": {"role": "assistant", "content": "Let me look."}, "done": False},
    {"message": {"tool_calls": [{"id": "c", "function": {"name": "f", "arguments": {"a": 1}}}]}},
    {"message": {}, "done": True, "done_reason": "stop", "prompt_eval_count": 9, "eval_count": 3},
)
REPLY_ADAPTER = TypeAdapter(
    list[ModelResponse], config={"ser_json_bytes": "base64", "val_json_bytes": "base64"}
)
MODELS = {api: create_model(api) for api in APIS}


def load_samples(corpus):
    lines = "".join(json.dumps(line) + "\n" for line in OLLAMA_LINES)
    samples = [
        ("ollama", {"body": lines, "content_type": "application/x-ndjson", "status": 200})
    ] * 4
    for path in sorted((corpus / "recordings").glob("*/*.json")):
        recording = json.loads(path.read_bytes())
        if "models" not in recording["expected"]:
            samples.append((recording["family"], recording["response"]))
    return samples


def mutate_value(value, rng):
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return copy.deepcopy(rng.choice(EDGE_CASE_VALUES))
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.15:
        del value[key]
    else:
        value[key] = mutate_value(value[key], rng)
    return value


def mutate_body(sample, rng):
    body = sample["body"]
    if sample["content_type"].startswith("application/json"):
        return json.dumps(mutate_value(json.loads(body), rng)).encode()
    events = re.findall(r"(?s).+?(?:\r?\n\r?\n|(?<=})\n(?={)|\Z)", body)
    # Most events share one structure, so sample by structure and not by event.
    indices_by_structure = {
        re.sub(r':\s*("(\\.|[^"])*"|\d+)', "", event): index for index, event in enumerate(events)
    }
    for _ in range(rng.randint(1, 3)):
        index, other_index = (rng.choice(list(indices_by_structure.values())) for _ in range(2))
        match = re.search(r"\{.*\}", events[index])
        if match and rng.random() < 0.8:
            value = json.dumps(mutate_value(json.loads(match[0]), rng))
            events[index] = events[index].replace(match[0], value if value[0] == "{" else "{}")
        else:
            events[index] = rng.choice(
                ["", events[other_index], events[index] + events[other_index]]
            )
            break
    data = "".join(events).encode()
    if rng.random() < 0.15:
        offset = rng.randrange(len(data) + 1)
        insertion = rng.choice(EDGE_CASE_BYTES)
        data = data[:offset] + insertion + data[offset + rng.choice([0, 1, len(data)]) :]
    return data


async def check_seed(samples, seed):
    rng = random.Random(seed)
    api, sample = rng.choice(samples)
    data = mutate_body(sample, rng)
    split_offsets = sorted(rng.choices(range(len(data) + 1), k=3))
    result = await decode_response(
        api, data, sample["content_type"], sample["status"], split_offsets
    )
    if result.error or result.get_events(RetryScheduled):
        assert "\n" not in str(result.error).encode().decode()
        return
    reply = result.reply
    assert REPLY_ADAPTER.validate_json(
        REPLY_ADAPTER.dump_json([reply], warnings="error"), strict=True
    ) == [reply]
    assert len({call.id for call in result.calls} - {""}) == len(result.calls)
    history = (
        create_user_message("Hi"),
        create_assistant_message(MODELS[api], *reply.parts, stop=reply.stop),
        create_user_message("Go on"),
    )
    for target_api in (api, rng.choice(APIS)):
        json.dumps(
            encode_request(MODELS[target_api], *history), allow_nan=False, ensure_ascii=False
        ).encode()


async def main(seconds, first_seed=0):
    samples, seeds_by_location = load_samples(Path(os.environ["LEANCHAT_CORPUS"])), {}
    seed = first_seed
    while time.process_time() < seconds:
        try:
            await check_seed(samples, seed)
        except Exception as error:  # noqa: BLE001 (every exception is a finding)
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if seeds_by_location.setdefault((frame.filename, frame.lineno), seed) == seed:
                print(f"Seed {seed}:", *traceback.format_exception(error, limit=-3), flush=True)
        seed += 1
    print(f"{seed - first_seed} inputs, {len(seeds_by_location)} failures")
    return len(seeds_by_location)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*map(int, sys.argv[1:]))))
