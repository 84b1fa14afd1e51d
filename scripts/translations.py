"""Updates the window's translation files from the source: `python scripts/translations.py`.

Translations are written in resources/translations/leanchat_LANGUAGE.ts, with Qt Linguist or any
editor; running this again compiles them. English holds only the plural forms, made from "(s)".
With `--check` it changes nothing, and fails if a file is stale or a translation is missing or
does not have its source's placeholders.
"""

import argparse
import ast
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from leanchat.ui.base.language import LANGUAGES

ROOT_DIRECTORY = Path(__file__).resolve().parent.parent
PACKAGE_DIRECTORY = ROOT_DIRECTORY / "app" / "leanchat"
TRANSLATIONS_DIRECTORY = ROOT_DIRECTORY / "resources" / "translations"
TRANSLATED_FIELD_ARGUMENTS = ("title", "description")
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%L?n|%\d")


def update_translations(directory: Path) -> None:
    """Extract the source strings into each .ts file in `directory`, and compile it to .qm."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        generated_source = Path(temporary_directory, "options.py")
        generated_source.write_text("".join(_generate_translate_calls()), encoding="utf-8")
        sources = [*sorted((PACKAGE_DIRECTORY / "ui").rglob("*.py")), generated_source]
        for language in LANGUAGES:
            ts_path = directory / f"leanchat_{language}.ts"
            flags = ["-no-obsolete", "-locations", "none", "-target-language", language]
            if language == "en":
                flags.append("-pluralonly")
            _run_qt_tool("lupdate", *flags, *sources, "-ts", ts_path)
            if language == "en":
                _write_english_plurals(ts_path)
            # A running window memory-maps the .qm file, and would crash if it changed in place.
            partial_path = ts_path.with_suffix(".part")
            _run_qt_tool("lrelease", ts_path, "-qm", partial_path)
            partial_path.replace(ts_path.with_suffix(".qm"))


def find_translation_errors(ts_path: Path) -> Iterator[str]:
    """Yield a message for each invalid context, missing translation or changed placeholder."""
    tree = ElementTree.parse(ts_path)
    for context in tree.iterfind("context/name"):
        if str(context.text).islower():
            yield f"{context.text}.tr() is never translated: use self.tr or translate()"
    for message in tree.iter("message"):
        source = message.findtext("source", "")
        for form in message.findall("translation/numerusform") or message.findall("translation"):
            if not form.text:
                yield f"{ts_path.name} lacks: {source}"
            elif set(PLACEHOLDER.findall(form.text)) != set(PLACEHOLDER.findall(source)):
                yield f"{ts_path.name} changes the placeholders of: {source}"


def check_translations() -> list[str]:
    """Update a temporary copy of `TRANSLATIONS_DIRECTORY`, and return the error messages."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        copy_directory = Path(temporary_directory, "translations")
        shutil.copytree(TRANSLATIONS_DIRECTORY, copy_directory)
        update_translations(copy_directory)
        errors = [
            f"{qm_path.name} is stale: run scripts/translations.py"
            for qm_path in sorted(copy_directory.glob("*.qm"))
            if qm_path.read_bytes() != (TRANSLATIONS_DIRECTORY / qm_path.name).read_bytes()
        ]
        for ts_path in sorted(copy_directory.glob("*.ts")):
            errors += find_translation_errors(ts_path)
        return errors


def _generate_translate_calls() -> Iterator[str]:
    """Yield source lines for the strings that lupdate cannot find by itself.

    These are each `TranslatableString`, and the title and description of each setting's `Field`.
    """
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(ast.Name("TranslatableString"), [ast.Constant(text)]):
                    yield _format_translate_call("Phrases", text)
                case ast.Call(ast.Name("Field"), [], keywords) if any(
                    keyword.arg == "title" for keyword in keywords
                ):
                    for keyword in keywords:
                        if keyword.arg in TRANSLATED_FIELD_ARGUMENTS:
                            yield _format_translate_call("Options", ast.literal_eval(keyword.value))


def _format_translate_call(context: str, text: object) -> str:
    return f'QCoreApplication.translate("{context}", {json.dumps(text, ensure_ascii=False)})\n'


def _write_english_plurals(ts_path: Path) -> None:
    tree = ElementTree.parse(ts_path)
    for message in tree.iter("message"):
        source = message.findtext("source", "")
        singular, plural = message.findall("translation/numerusform")
        singular.text = singular.text or source.replace("(s)", "")
        plural.text = plural.text or source.replace("(s)", "s")
        message.findall("translation")[0].attrib.clear()  # Removes type="unfinished".
    tree.write(ts_path, encoding="utf-8", xml_declaration=True)


def _run_qt_tool(tool_name: str, *arguments: str | Path) -> None:
    executable = Path(sysconfig.get_path("scripts"), f"pyside6-{tool_name}")
    subprocess.run([executable, "-silent", *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if parser.parse_args().check:
        sys.exit("\n".join(check_translations()) or None)
    TRANSLATIONS_DIRECTORY.mkdir(exist_ok=True)
    update_translations(TRANSLATIONS_DIRECTORY)


if __name__ == "__main__":
    main()
