"""Writes a settings file that connects to test servers."""

import json
from collections.abc import Mapping
from pathlib import Path


def write_settings(
    home: Path, model: str, connections: Mapping[str, Mapping[str, str]], extra_toml: str = ""
) -> None:
    """The first connection serves the default model. `extra_toml` may contain tables."""
    lines = [f"model = {json.dumps(f'{next(iter(connections))}/{model}')}", extra_toml]
    for name, options in connections.items():
        lines.append(f"[connections.{name}]")
        lines += [f"{key} = {json.dumps(value)}" for key, value in options.items()]
    (home / "settings.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
