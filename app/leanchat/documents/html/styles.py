"""Reads the CSS that changes what text means, from `style` attributes and class selectors."""

import re
from collections.abc import Iterator
from typing import Any, Literal

TextStyle = Literal["superscript", "subscript", "struck", "hidden"]

DISPLAY_NONE = re.compile(r"display\s*:\s*none")
_PATTERNS: dict[TextStyle, re.Pattern[str]] = {
    "hidden": DISPLAY_NONE,
    "struck": re.compile(r"text-decoration(-line)?\s*:[\w ]*line-through"),
    "superscript": re.compile(r"vertical-align\s*:\s*super\b"),
    "subscript": re.compile(r"vertical-align\s*:\s*sub\b"),
}
_OFFSET = re.compile(r"(?<![\w-])top\s*:\s*(-?)0?\.\d+em")
_RULE = re.compile(r"([^{}]*)\{([^{}]*)\}|[^{}]+")
_CLASS_SELECTOR = re.compile(r"(?:^|,|\*/)\s*(\w*\.[\w-]+)\s*(?=,|$)")
_SYMBOL_FONT = re.compile(r"font-family\s*:\s*[\"']?(Symbol|Wingdings(?: \d)?)\b", re.IGNORECASE)


class Stylesheet:
    """The rules with a selector such as `.old` or `span.old`. Other selectors are ignored."""

    def __init__(self) -> None:
        # Tailwind's class is usually defined in an external file.
        self._declarations = {".line-through": "text-decoration: line-through"}

    def add_rules(self, css: str) -> None:
        for selectors, declarations in _RULE.findall(css):
            if any(iterate_text_styles(declarations)) or get_symbol_font(declarations):
                names = _CLASS_SELECTOR.findall(selectors)
                self._declarations.update(dict.fromkeys(names, declarations))

    def get_declarations(self, element: Any, tag: str) -> str:
        classes = element.get("class", "").split()
        selectors = (f"{prefix}.{name}" for name in classes for prefix in ("", tag))
        rules = (*map(self._declarations.get, selectors), element.get("style"))
        return ";".join(filter(None, rules))


def iterate_text_styles(declarations: str) -> Iterator[TextStyle]:
    yield from (style for style, pattern in _PATTERNS.items() if pattern.search(declarations))
    # LibreOffice shifts a smaller font instead of aligning it.
    offset = _OFFSET.search(declarations)
    if offset and "font-size" in declarations and "relative" in declarations:
        yield "superscript" if offset[1] else "subscript"


def get_symbol_font(declarations: str) -> str:
    return match[1] if (match := _SYMBOL_FONT.search(declarations)) else ""
