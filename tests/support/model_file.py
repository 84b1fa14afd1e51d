"""The tests' model: SmolLM2-360M-Instruct from its publisher, converted once to GGUF."""

import hashlib
from pathlib import Path

from tests.support import gguf_conversion
from tests.support.download_cache import get_cached_directory

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
NAME = "smollm2-360m.gguf"

_TEMPLATE = Path(__file__).with_name("chat_template.jinja")


def get_model_file() -> Path:
    sources = (_TEMPLATE, Path(__file__), Path(gguf_conversion.__file__))
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
    directory = get_cached_directory(
        f"model-{version}",
        lambda target: gguf_conversion.convert_to_gguf(
            _download_weights(),
            target / NAME,
            pre_tokenizer="smollm",
            quantization="Q8_0",
            chat_template=_TEMPLATE.read_text(encoding="utf-8"),
        ),
    )
    return directory / NAME


def _download_weights() -> Path:
    from huggingface_hub import snapshot_download

    files = ["config.json", "tokenizer.json", "model.safetensors"]
    return get_cached_directory(
        "model-weights",
        lambda directory: snapshot_download(REPOSITORY, allow_patterns=files, local_dir=directory),
    )
