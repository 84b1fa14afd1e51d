"""Applies spreadsheet number formats, by giving anydoc a workbook of just those numbers."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from xml.sax.saxutils import quoteattr

import anydoc

NumberFormat = int | str
"""The id of a built-in format, or a format code such as "0.0%"."""

_NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_CONSTANT_PARTS = {
    "xl/workbook.xml": f'<workbook {_NAMESPACE} xmlns:r="{_RELATIONSHIPS}">'
    '<sheets><sheet r:id="a"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": "<Relationships "
    'xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    f'<Relationship Id="a" Type="{_RELATIONSHIPS}/worksheet" Target="sheet.xml"/></Relationships>',
}
_FIRST_CUSTOM_FORMAT_ID = 1000
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d:\d\d:\d\d")
_NEGATIVE_SIGN = re.compile("[-−(]")
_DIGIT_SEPARATOR = re.compile(r"[\s'-](?<=\d.)(?=\d)")
_NUMBER = re.compile(r"\d*\.?\d+(?:E[+-]?\d+)?")


def format_plain_number(value: float) -> str:
    """Use a spreadsheet's 15 significant digits, unless that would round an integer."""
    return f"{value:.15g}" if -1e15 < value < 1e15 else str(value).removesuffix(".0")


def append_exact_value(displayed: str, value: float) -> str:
    """Return `displayed`, followed by `value` if the format rounds, scales or hides it."""
    if value >= 0 or _NEGATIVE_SIGN.search(displayed):
        digits = _DIGIT_SEPARATOR.sub("", displayed)
        # The decimal separator is a point or a comma.
        for candidate in (digits.replace(",", ""), digits.replace(".", "").replace(",", ".")):
            number = _NUMBER.search(candidate)
            magnitude = float(number[0]) / (100 if "%" in displayed else 1) if number else 0
            if displayed and math.isclose(magnitude, abs(value), rel_tol=1e-14):
                return displayed
    return f"{displayed} (={format_plain_number(value)})".lstrip()


def _quote_literals(code: str) -> str:
    """anydoc ignores a code with an unquoted currency sign, which Excel accepts."""
    return re.sub(r'("[^"]*"|\[[^]]*\]|[\\_*].)|([^\0-\x7f])', lambda m: m[1] or f'"{m[2]}"', code)


def format_numbers(numbers: Sequence[tuple[NumberFormat, float]]) -> list[str]:
    """Return each number as its format displays it, without losing the exact value."""
    if not numbers:
        return []
    styles = {key: index for index, key in enumerate(dict.fromkeys(key for key, _ in numbers), 1)}
    format_ids = {
        key: key if isinstance(key, int) else _FIRST_CUSTOM_FORMAT_ID + index
        for key, index in styles.items()
    }
    codes = "".join(
        f'<numFmt numFmtId="{format_id}" formatCode={quoteattr(_quote_literals(key))}/>'
        for key, format_id in format_ids.items()
        if isinstance(key, str)
    )
    cell_formats = "".join(f'<xf numFmtId="{format_id}"/>' for format_id in format_ids.values())
    rows = "".join(f'<row><c s="{styles[key]}"><v>{value}</v></c></row>' for key, value in numbers)
    # anydoc trims empty rows at both ends of a table.
    padding = "<row><c><v>0</v></c></row>"
    parts = _CONSTANT_PARTS | {
        "xl/styles.xml": f"<styleSheet {_NAMESPACE}><numFmts>{codes}</numFmts>"
        f"<cellXfs><xf/>{cell_formats}</cellXfs></styleSheet>",
        "xl/sheet.xml": f"<worksheet {_NAMESPACE}>"
        f"<sheetData>{padding}{rows}{padding}</sheetData></worksheet>",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, xml in parts.items():
            archive.writestr(path, xml)
    table = re.sub(r"\\(.)", r"\1", anydoc.to_markdown_bytes(buffer.getvalue(), "xlsx"))
    texts = (line[1:-1].strip() for line in table.split("\n")[-len(numbers) - 2 : -2])
    return [
        text if _DATE_OR_TIME.search(text) else append_exact_value(text, value)
        for text, (_, value) in zip(texts, numbers, strict=True)
    ]
