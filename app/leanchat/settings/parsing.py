"""Parses the settings file into `Settings`, and reports errors with their line number."""

import re
import tomllib

from leanchat.core.errors import LeanchatError, Remedy
from leanchat.core.i18n import TranslatableString
from leanchat.core.limits import MAX_JSON_DEPTH
from leanchat.core.options import InvalidOptionError, KeyPath
from leanchat.settings.schema import Settings

# tomllib takes minutes to parse a dotted key with very many parts.
_OVERLONG_DOTTED_KEY = re.compile(
    rf"""(?:\.[ \t]*(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*){{{MAX_JSON_DEPTH}}}"""
)


class SettingsError(LeanchatError):
    """The settings file cannot be read, parsed or saved."""

    remedy: Remedy = "settings"


def parse_settings(content: bytes, file_name: str | None) -> Settings:
    """Parse `content`. `file_name` is None for an unsaved change, whose errors have no line."""
    try:
        text = content.decode("utf-8-sig")
        if _OVERLONG_DOTTED_KEY.search(text):
            raise RecursionError
        return Settings.parse_table(tomllib.loads(text))
    except UnicodeDecodeError as error:
        raise SettingsError(
            TranslatableString("{name} is not saved as UTF-8 text.", name=file_name)
        ) from error
    except RecursionError as error:
        raise SettingsError(
            TranslatableString("{name} is nested too deeply.", name=file_name)
        ) from error
    except InvalidOptionError as error:
        raise SettingsError(_format_option_error(error, file_name, text)) from error
    except ValueError as error:
        raise SettingsError(_format_syntax_error(error, file_name, text)) from error


def _format_option_error(
    error: InvalidOptionError, file_name: str | None, text: str
) -> TranslatableString:
    if not file_name:
        return TranslatableString("Not saved: {cause}", cause=error.message)
    line_number = _find_line_number(error.key_path, text)
    return TranslatableString(
        "{name}, line {line}: {cause}", name=file_name, line=line_number, cause=error.message
    )


def _format_syntax_error(error: ValueError, file_name: str | None, text: str) -> TranslatableString:
    cause, _, location = str(error).partition(" (at ")
    match = re.match(r"line (\d+)", location)
    line_number = int(match[1]) if match else text.count("\n") + 1
    values = {"name": file_name, "line": line_number, "cause": cause[:1].lower() + cause[1:]}
    line = text.split("\n")[line_number - 1]
    if re.search(r"=\s*[“”‘’]|\xa0", line):
        return TranslatableString(
            "{name}, line {line} is not valid TOML: {cause}; "
            "it takes only straight quotes and plain spaces.",
            **values,
        )
    if re.search(r'"[^"]*\\', line.partition("\r")[0]):
        return TranslatableString(
            "{name}, line {line} is not valid TOML: {cause}; "
            "write a Windows path between 'single quotes'.",
            **values,
        )
    return TranslatableString("{name}, line {line} is not valid TOML: {cause}.", **values)


def _find_line_number(key_path: KeyPath, text: str) -> int:
    """Search `text` for each part of `key_path` in turn, since tomllib records no positions."""
    lines = text.split("\n")
    line_index = 0
    for key in key_path:
        pattern = re.compile(rf"""^[^#]*?(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""")
        matches = (index for index in range(line_index, len(lines)) if pattern.match(lines[index]))
        line_index = next(matches, line_index)
    return line_index + 1
