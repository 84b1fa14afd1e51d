"""A real Ollama server with its own port and home directory, serving the tests' model."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.support.download_cache import get_cached_directory
from tests.support.model_file import get_model_file
from tests.support.settings_file import write_settings
from tests.support.subprocesses import require_program, start_process, wait_until_ready

VERSION = "0.24.0"
MODEL = "smollm2:latest"

# The equivalent of chat_template.jinja, because Ollama reads only Go templates.
_MODELFILE = '''FROM {file}
PARAMETER temperature 0
PARAMETER repeat_penalty 1
PARAMETER num_thread {threads}
TEMPLATE """{template}"""
'''
_TEMPLATE = Path(__file__).with_name("chat_template.gotmpl")


@dataclass(frozen=True)
class Ollama:
    url: str
    model: str = MODEL

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])

    def get_connection_options(self) -> dict[str, str]:
        return {"api": "ollama", "base_url": self.url}

    def write_settings(self, home: Path, extra_toml: str = "") -> None:
        write_settings(home, self.model, {"ollama": self.get_connection_options()}, extra_toml)


@contextlib.contextmanager
def start_ollama(home: Path) -> Iterator[Ollama]:
    program = shutil.which("ollama") or _install_ollama()
    threads = os.environ.get("LEANCHAT_MODEL_THREADS", "0")
    modelfile = _MODELFILE.format(
        file=get_model_file(), threads=threads, template=_TEMPLATE.read_text()
    )

    def create_model(models_directory: Path) -> None:
        (home / "Modelfile").write_text(modelfile)
        with _start_server(program, home, models_directory) as url:
            environment = {"HOME": str(home), "OLLAMA_HOST": url}
            command = [program, "create", MODEL]
            subprocess.run(command, cwd=home, env=environment, check=True, capture_output=True)

    models_directory = get_cached_directory(
        f"ollama-{hashlib.sha256(modelfile.encode()).hexdigest()[:8]}", create_model
    )
    with _start_server(program, home, models_directory) as url:
        yield Ollama(url)


def _install_ollama() -> str:
    micromamba = require_program("micromamba", "Ollama, or micromamba to fetch it")

    def install_package(directory: Path) -> None:
        options = ["--prefix", directory / "env", "--override-channels", "--channel", "conda-forge"]
        subprocess.run(
            [micromamba, "create", "-qy", *options, f"ollama={VERSION}=cpu*"], check=True
        )

    return str(
        get_cached_directory(f"ollama-program-{VERSION}", install_package)
        / "env"
        / "bin"
        / "ollama"
    )


@contextlib.contextmanager
def _start_server(program: str, home: Path, models_directory: Path) -> Iterator[str]:
    environment = {
        "PATH": os.defpath,
        "HOME": str(home),
        "OLLAMA_HOST": "127.0.0.1:0",
        "OLLAMA_MODELS": str(models_directory),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
    }
    log = home / "ollama.log"

    def find_address() -> re.Match | None:
        return re.search(r"Listening on (127\.0\.0\.1:\d+)", log.read_text(errors="replace"))

    with (
        log.open("wb") as output,
        start_process([program, "serve"], env=environment, stdout=output, stderr=output) as process,
    ):
        wait_until_ready(find_address, process)
        yield f"http://{find_address()[1]}"
