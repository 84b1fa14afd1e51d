"""Replaces the formulas of a page with TeX."""

import re
from typing import Any

_RENDERING_CLASS = re.compile(r"(?<!\S)(katex|mwe-math-element|MathJax(_\w+)?)(?!\S)")
"""The elements in which KaTeX, MediaWiki and MathJax draw a copy of a formula."""
_TEMPLATES = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msqrt": r"\sqrt{{{all}}}",
    "msub": "{{{0}}}_{{{1}}}",
    "msup": "{{{0}}}^{{{1}}}",
    "msubsup": "{{{0}}}_{{{1}}}^{{{2}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munderover": "{{{0}}}_{{{1}}}^{{{2}}}",
    "mtable": r"\begin{{matrix}}{all}\end{{matrix}}",
    "semantics": "{0}",
    "mphantom": "",
}
_SEPARATORS = {"mtable": r" \\ ", "mtr": " & ", "mfenced": ", "}
_SINGLE_CHARACTER_BASE = re.compile(r"^\{(.)\}")


def replace_formulas(tree: Any) -> None:
    for math in list(tree.iter("math")):
        annotation = math.xpath("string(.//annotation[contains(@encoding, 'x-tex')])")
        tex = annotation or math.get("alttext") or _convert_mathml(math)
        wrappers = filter(_is_rendering, math.iterancestors())
        _replace_element([math, *wrappers][-1], tex, is_block=math.get("display") == "block")
    for script in tree.xpath("//script[starts-with(@type, 'math/tex')]"):
        for sibling in script.itersiblings(preceding=True):
            if not _is_rendering(sibling) or (sibling.tail or "").strip():
                break
            sibling.clear()
        _replace_element(script, script.text or "", is_block="display" in script.get("type"))


def _is_rendering(element: Any) -> bool:
    return element.tag == "mjx-container" or bool(_RENDERING_CLASS.search(element.get("class", "")))


def _replace_element(element: Any, tex: str, *, is_block: bool) -> None:
    delimiter = "$$" if is_block else "$"
    element.clear(keep_tail=True)
    element.tag = "span"
    element.text = f"{delimiter}{' '.join(tex.split())}{delimiter}"


def _convert_mathml(element: Any) -> str:
    """Convert presentation MathML. Symbols stay Unicode."""
    children = list(map(_convert_mathml, element))
    text = (element.text or "").strip() + _SEPARATORS.get(element.tag, " ").join(children)
    if element.tag == "mfenced":
        return f"{element.get('open', '(')}{text}{element.get('close', ')')}"
    template = _TEMPLATES.get(element.tag, "{all}")
    return _SINGLE_CHARACTER_BASE.sub(r"\1", template.format(*children, "", "", "", all=text))
