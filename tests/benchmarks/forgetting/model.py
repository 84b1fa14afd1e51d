"""SmolLM3-3B behind llama.cpp. Its replies are cached on disk, so a repeated run costs nothing."""

import hashlib
import json
import re
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from leanchat.providers.local.server import ModelServer
from tests.support.download_cache import get_cache_directory, get_cached_directory
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.gguf_conversion import convert_to_gguf

REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
WINDOW_TOKENS = 4096
MAX_REPLY_TOKENS = 64

_FILE_NAME = "smollm3-3b.gguf"
_REPLY_STATEMENT = r"""{{- content.lstrip("\n") + "<|im_end|>\n" -}}"""
_REPLY_WITH_CALLS_STATEMENT = r"""{{- content -}}
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
{{- (call.function.arguments | tojson) + '}\n</tool_call>' -}}
{%- endfor -%}
{{- "<|im_end|>\n" -}}"""
_VARIABLE_TEXT = re.compile(r'\(Today is [^)]*\)|"(?:id|tool_call_id)": "\w+"')
"""The parts of a request that differ between runs, and so are not part of the cache key."""


class CachedModel:
    """Replies to requests in the compatible format. The server starts at the first cache miss."""

    def __init__(self):
        self._directory = get_cache_directory() / "smollm3-replies"
        self._directory.mkdir(exist_ok=True)
        self._server = None

    def request_reply(self, received):
        body = {
            name: received.body[name] for name in ("messages", "tools") if name in received.body
        }
        body |= {"max_tokens": MAX_REPLY_TOKENS, "chat_template_kwargs": {"enable_thinking": False}}
        key = hashlib.sha256(_VARIABLE_TEXT.sub("", json.dumps(body)).encode()).hexdigest()
        path = self._directory / f"{key}.json"
        if not path.exists():
            response = self._client.post("/chat/completions", json=body)
            path.write_bytes(response.raise_for_status().content)
        message = json.loads(path.read_bytes())["choices"][0]["message"]
        calls = [FakeCall(**call["function"]) for call in message.get("tool_calls", ())]
        return FakeReply(message["content"] or "", calls)

    def close(self):
        if self._server:
            self._server.stop_process()

    @cached_property
    def _client(self):
        path = get_cached_directory("smollm3-3b", _create_model_file) / _FILE_NAME
        self._server = ModelServer(path, WINDOW_TOKENS)
        return httpx.Client(
            base_url=self._server.load_model(),
            headers={"Authorization": f"Bearer {self._server.key}"},
            timeout=None,
            trust_env=False,
        )


def _create_model_file(output_directory):
    from huggingface_hub import snapshot_download

    with TemporaryDirectory(dir=output_directory) as weights_directory:
        patterns = ["config.json", "tokenizer.json", "chat_template.jinja", "*.safetensors"]
        snapshot_download(REPOSITORY, allow_patterns=patterns, local_dir=weights_directory)
        _convert_weights(Path(weights_directory), output_directory)


def _convert_weights(weights_directory, output_directory):
    """Use the publisher's chat template, extended to render earlier calls, which it omits."""
    template = (weights_directory / "chat_template.jinja").read_text("utf-8")
    assert _REPLY_STATEMENT in template, f"The chat template of {REPOSITORY} has changed."
    convert_to_gguf(
        weights_directory,
        output_directory / _FILE_NAME,
        pre_tokenizer="smaug-bpe",
        quantization="Q4_0",
        chat_template=template.replace(_REPLY_STATEMENT, _REPLY_WITH_CALLS_STATEMENT),
    )
