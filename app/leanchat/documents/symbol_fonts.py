"""Maps the characters of symbol fonts to Unicode. In the Symbol font, "m" displays as "µ"."""

import re

# A file stores a symbol's code as it is, or at this offset in the Private Use Area.
_PRIVATE_USE_OFFSET = 0xF000
_SYMBOL_CHARACTERS = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
    0xF1: "⟩∫",
}
_WINGDINGS_CHARACTERS = {
    0x20: " ",
    0x28: "☎",
    0x2A: "✉",
    0x43: "👍👎",
    0x4A: "☺😐☹",
    0x6C: "●❍■□□❑❒⬧⧫◆❖",
    0x9F: "•",
    0xA1: "○",
    0xA7: "▪☐",
    0xAB: "★",
    0xD8: "➢",
    0xDF: "←→↑↓",
    0xE7: "←→↑↓",
    0xEF: "⇦⇨⇧⇩⬄",
    0xFB: "✗✓☒☑",
}
_WINGDINGS_2_CHARACTERS = {0x20: " ", 0x4F: "✗✓☒☑☒☒", 0xA3: "☐"}


def _create_translation(characters_by_code: dict[int, str]) -> dict[int, str]:
    characters = dict.fromkeys(range(0x21, 0x100), "\ufffd")
    for first_code, text in characters_by_code.items():
        characters.update(enumerate(text, first_code))
    del characters[0xA0]  # A no-break space.
    return characters | {code + _PRIVATE_USE_OFFSET: text for code, text in characters.items()}


_TRANSLATIONS = {
    **dict.fromkeys(("symbol", "symbolmt"), _create_translation(_SYMBOL_CHARACTERS)),
    "wingdings": _create_translation(_WINGDINGS_CHARACTERS),
    "wingdings 2": _create_translation(_WINGDINGS_2_CHARACTERS),
    **dict.fromkeys(("wingdings 3", "webdings"), _create_translation({0x20: " "})),
}
PRIVATE_USE_SYMBOL = re.compile("[\uf020-\uf0ff]")


def is_symbol_font(font: str) -> bool:
    return font.lower() in _TRANSLATIONS


def decode_symbol_font(text: str, font: str) -> str:
    """Return `text` as `font` displays it. A pictograph without a mapping becomes U+FFFD."""
    translation = _TRANSLATIONS.get(font.lower())
    return text.translate(translation) if translation else text
