"""The CPU time of decoding a stream, beside the vendor's own SDK on the same bytes.

    python -m tests.benchmarks.decoding

Each recorded stream is replayed through both clients, an event at a time, from a transport in
memory. The SDKs only iterate over their raw events, which is their cheapest use; Leanchat also
builds the reply. Each figure is the best of several runs, request included.
"""

import asyncio
import json
import os
import re
import sys
import time
from pathlib import Path

import anthropic
import httpx
import httpx2
import openai
from google import genai

from leanchat.core.request import ModelRequest, ModelResponse
from leanchat.providers.client import ProviderClient
from tests.providers.support import create_model, create_options, create_user_message

TARGET_RATIO = 0.5
RUN_COUNT = 30
SDK_MESSAGES = [{"role": "user", "content": "Hi"}]


class StreamReplayer:
    """Serves whichever stream is current, to a client of either HTTP library."""

    events: list[bytes]

    def create_client(self, library):
        async def iterate_events():
            for event in self.events:
                yield event

        def handle_request(request):
            return library.Response(
                200, headers={"content-type": "text/event-stream"}, content=iterate_events()
            )

        return library.AsyncClient(transport=library.MockTransport(handle_request))


def create_sdk_stream_opener(api, replayer):
    client = replayer.create_client(httpx2)
    if api == "anthropic":
        messages = anthropic.AsyncAnthropic(api_key="k", http_client=client).beta.messages
        return lambda: messages.create(model="m", max_tokens=9, messages=SDK_MESSAGES, stream=True)
    if api == "gemini":
        sdk = genai.Client(api_key="k", http_options={"httpx_async_client": client})
        return lambda: sdk.aio.models.generate_content_stream(model="m", contents="Hi")
    sdk = openai.AsyncOpenAI(api_key="k", http_client=client)
    if api == "openai":
        return lambda: sdk.responses.create(model="m", input="Hi", stream=True)
    return lambda: sdk.chat.completions.create(model="m", messages=SDK_MESSAGES, stream=True)


async def measure_cpu_s(read_stream):
    started = time.process_time()
    await read_stream()
    return time.process_time() - started


async def compare_decoders(api, directory):
    replayer = StreamReplayer()
    provider_client = ProviderClient(
        "bench", create_options(api), "k", replayer.create_client(httpx)
    )
    request, open_stream = (
        ModelRequest(create_model(api), (create_user_message("Hi"),)),
        create_sdk_stream_opener(api, replayer),
    )

    async def read_with_leanchat():
        assert isinstance(
            [event async for event in provider_client.stream_reply(request)][-1], ModelResponse
        )

    async def read_with_sdk():
        assert [event async for event in await open_stream()]

    leanchat_s = sdk_s = events = 0
    for path in sorted(directory.glob("*stream*.json")):
        recording = json.loads(path.read_bytes())
        if recording["expected"]["stop"] != "error":
            body = recording["response"]["body"].encode()
            replayer.events = re.findall(rb"(?s).+?(?:\r?\n\r?\n|\Z)", body)
            runs = [
                (await measure_cpu_s(read_with_leanchat), await measure_cpu_s(read_with_sdk))
                for _ in range(RUN_COUNT)
            ]
            leanchat_s += min(run[0] for run in runs)
            sdk_s += min(run[1] for run in runs)
            events += len(replayer.events)
    ratio = leanchat_s / sdk_s
    print(
        f"{api:11} {events:4} events  Leanchat {leanchat_s * 1e3:5.1f} ms  "
        f"SDK {sdk_s * 1e3:6.1f} ms  ratio {ratio:.2f}  target {TARGET_RATIO:.2f}",
        "met" if ratio <= TARGET_RATIO else "MISSED",
    )
    return ratio <= TARGET_RATIO


async def main():
    recordings = Path(os.environ["LEANCHAT_CORPUS"]) / "recordings"
    apis = ("anthropic", "openai", "gemini", "compatible")
    return all([await compare_decoders(api, recordings / api) for api in apis])


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
