"""Annotates an RTF file with what anydoc drops, and converts it."""

import re
import struct
from dataclasses import dataclass, field, replace

import anydoc

from leanchat.core.i18n import TranslatableString
from leanchat.documents.office.annotations import Annotator, Mark, compact_tables, mark_text
from leanchat.documents.symbol_fonts import decode_symbol_font, is_symbol_font

_TOKEN = re.compile(
    r"(?P<text>(?:[^\\{}]++|\\'..|\\u-?\d+ ?|\\[\\{}~_-]|\\(?:e[mn]dash|[lr](?:dbl)?quote) ?)++)"
    r"|\\(?P<word>[a-zA-Z]+)(?P<parameter>-?\d+)? ?|\\?.",
    re.DOTALL,
)
_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+\d* ?|\{[^{}]*\}|\s)*+([\w ]+)[;{]")
_CHARACTER = re.compile(r"\\u(-?\d+) ?(?:\\'..|[^\\])?|\\'(..)|\\?([^\r\n])")
# Word writes an inserted symbol as a field with an empty result.
_SYMBOL_FIELD = re.compile(
    r'(SYMBOL (\d+) \\\\f "([^"]+)"[^{}]*\}+\{\\fldrslt)(?=(?:\\\w+ ?|\s)*+\})'
)
_MARKS_BY_WORD: dict[str, Mark] = {
    "super": "superscript",
    "up": "superscript",
    "sub": "subscript",
    "dn": "subscript",
    "v": "hidden",
    "deleted": "deleted",
    "revised": "inserted",
}
_LABELS_BY_DESTINATION = {
    **{f"header{suffix}": "Header" for suffix in ("", "l", "r", "f")},
    **{f"footer{suffix}": "Footer" for suffix in ("", "l", "r", "f")},
    "annotation": "Comment",
}
# The text of these destinations is data, an equation or a duplicate, and stays as it is.
_DATA_DESTINATIONS = {
    *("fonttbl", "stylesheet", "listtable", "pntext", "fldinst", "bkmkstart"),
    *("pict", "nonshppict", "objdata", "atnauthor", "mmath"),
}


@dataclass
class _Group:
    """The state within a pair of braces."""

    output: list[str]
    marks: frozenset[Mark] = frozenset()
    font: str = ""
    destination: str = ""
    data: list[str] = field(default_factory=list)


def convert_rtf(data: bytes, annotator: Annotator) -> str:
    source = _SYMBOL_FIELD.sub(
        lambda match: match[1] + _encode_text(decode_symbol_font(chr(int(match[2])), match[3])),
        data.decode("latin-1"),
    )
    return compact_tables(_convert_source(_Rewriter(source, annotator).rewrite_source()))


def _convert_source(source: str) -> str:
    return anydoc.to_markdown_bytes(source.encode("latin-1"), "rtf")


def _encode_text(text: str) -> str:
    units = "".join(f"\\u{unit} " for (unit,) in struct.iter_unpack("<h", text.encode("utf-16-le")))
    return units and f"{{\\uc0 {units}}}"


class _Rewriter:
    """Copies the source token by token, and moves headers, footers and comments to its end."""

    def __init__(self, source: str, annotator: Annotator) -> None:
        self._source, self._annotator = source, annotator
        self._fonts = {key: name.strip() for key, name in reversed(_FONT.findall(source))}
        self._body: list[str] = []
        self._appendices: dict[tuple[str, str], str] = {}
        self._groups = [_Group(self._body)]
        self._comment_count, self._comment_author = 0, ""
        self._has_list_labels = "\\listtext" in source

    def rewrite_source(self) -> str:
        offset = 0
        while match := _TOKEN.match(self._source, offset):
            group, token, offset = self._groups[-1], match[0], match.end()
            if token == "{":
                self._groups.append(replace(group, data=[]))
            elif token == "}" and len(self._groups) == 2:
                break
            elif token == "}":
                token = self._close_group()
            elif match["word"] == "bin":
                end = offset + max(0, int(match["parameter"] or 0))
                token, offset = "", end
                group.data.append(self._source[match.end() : end].encode("latin-1").hex())
            elif match["word"]:
                token = self._apply_word(match["word"], match["parameter"]) or token
            elif match["text"]:
                token = self._convert_text(token)
            self._groups[-1].output.append(token)
        else:
            self._annotator.extraction.add_notice(
                TranslatableString("The file ends early, so its end may be missing.")
            )
        return "".join([*self._body, "\\par ", *self._appendices.values(), "}"])

    def _apply_word(self, word: str, parameter: str | None) -> str | None:
        """Return the replacement of the control word, if it has one."""
        group = self._groups[-1]
        if mark := _MARKS_BY_WORD.get(word):
            group.marks = group.marks - {mark} if parameter == "0" else group.marks | {mark}
        elif word == "nosupersub":
            group.marks -= {"superscript", "subscript"}
        elif word in ("plain", "footnote"):
            group.marks, group.font = frozenset(), ""
        elif word == "f":
            group.font = self._fonts.get(parameter or "", "")
        elif word in _DATA_DESTINATIONS:
            group.destination = word
        elif word in ("ls", "listtext") and self._has_list_labels:
            # Each label is kept as text, as it was displayed. anydoc would count differently.
            return "{}"
        elif word == "object":
            self._annotator.report_embedded_object()
        elif label := _LABELS_BY_DESTINATION.get(word):
            if label == "Comment":
                self._comment_count += 1
                label = f"Comment {self._comment_count}{self._comment_author}"
            group.output.append("}" + self._encode_markdown(f" [{label}]" * (word == "annotation")))
            self._groups[-1] = _Group([], data=[label])
            return " "
        return None

    def _convert_text(self, token: str) -> str:
        group = self._groups[-1]
        if group.destination:
            group.data.append(token)
            return "" if group.destination == "pict" else token
        if is_symbol_font(group.font):
            characters = (
                chr(int(code) % 0x10000) if code else chr(int(byte, 16)) if byte else literal
                for code, byte, literal in _CHARACTER.findall(token)
            )
            return _encode_text(mark_text("".join(characters), group.marks, group.font))
        if not group.marks or not token.strip():
            return token
        opening, closing = mark_text("x", group.marks).split("x")
        return _encode_text(opening) + token + _encode_text(closing)

    def _close_group(self) -> str:
        """Return the text that replaces the closing brace."""
        group = self._groups.pop()
        parent, text = self._groups[-1], "".join(group.data)
        if group.output is not parent.output:
            content = "".join(group.output)
            # Sections repeat their headers, and may have empty ones.
            if markdown := _convert_source(f"{{\\rtf1 {content}}}"):
                label = self._encode_markdown(f"[{text}]")
                self._appendices[text, markdown] = f"{{\\pard\\plain {label}\\par {content}\\par}}"
            return ""
        if group.destination == "pict" and not parent.destination:
            digits = "".join(text.split())
            image = bytes.fromhex(digits[: len(digits) // 2 * 2])
            # `shppict` makes anydoc keep text among the properties of a floating shape.
            return f"}}{{\\shppict{_encode_text(self._annotator.insert_image(image))}}}"
        if group.destination == "atnauthor":
            self._comment_author = " by " + _convert_source(f"{{\\rtf1 {text}}}").strip()
        return "}"

    def _encode_markdown(self, markdown: str) -> str:
        return _encode_text(markdown and self._annotator.insert_markdown(markdown))
