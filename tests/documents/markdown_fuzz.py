"""Checks the invariants of `BlockSplitter`: `python -m tests.documents.markdown_fuzz [SECONDS]`."""

import random
import re
import sys
import time

from leanchat.documents.markdown.blocks import MAX_LINE_CHARACTERS, BlockSplitter, split_plain_text
from leanchat.documents.markdown.parser import create_parser, render_html, render_tokens
from leanchat.documents.markdown.token_packing import unpack_tokens

PARSER = create_parser()
MAX_BLOCK_CHARACTERS = 3 * MAX_LINE_CHARACTERS
SAFE_TAG = re.compile(
    r"</?(p|h[1-6]|ul|ol|li|blockquote|pre|code|em|strong|s|sup|div|br|hr|t(able|head|body|[rhd]))"
    r'( (class|start|style)="[^"<>]*")?( /)?>'
    r'|<a href="(?i:https?://|mailto:)[^"<>]*" rel="noreferrer">|</a>'
)
WORD = re.compile(r"w\d+w")

_LINE_PREFIXES = [
    "",
    "",
    "",
    " ",
    "  ",
    "   ",
    "    ",
    "\t",
    "- ",
    "* ",
    "1. ",
    "10) ",
    "> ",
    "# ",
    "| ",
    "[^n]: ",
]
_BLOCK_MARKERS = [
    "",
    "",
    "```",
    "````",
    "~~~",
    "```py",
    "```md",
    "---",
    "===",
    "|-|-|",
    "-|-",
    "|:-:|",
    "$$",
    "-",
]
_INLINE_MARKERS = [
    *"*_`$|[]()<>\\&! \r\x00\x0c\u2028한😀",
    "**",
    "\\(",
    "\\)",
    "<b>",
    "<br>",
    "[^n]",
    "](x)",
    "](http://a)",
]


def generate_markdown(rng, overlong_rate=0.004):
    """Return random Markdown-like lines in which each word occurs once."""
    lines = []
    marker_rate = rng.choice((0, 0.3, 0.7))
    for number in range(rng.choice((3, 10, 30, 150))):
        line = "".join(rng.choices(_LINE_PREFIXES, k=rng.choice((0, 0, 1, 1, 2, 3))))
        if rng.random() < 0.4:
            line += rng.choice(_BLOCK_MARKERS)
        else:
            for word in range(rng.choice((1, 2, 2, 6))):
                line += rng.choice(_INLINE_MARKERS) if rng.random() < marker_rate else ""
                line += f"w{number}0{word}w" + rng.choice((" ", " ", " | "))
        if rng.random() < overlong_rate:
            line += rng.choice([*_LINE_PREFIXES, *_INLINE_MARKERS, "x"]) * rng.randrange(1000, 7000)
        lines += [line] * (1 if WORD.search(line) or rng.random() < 0.98 else 60)
    return rng.choice(("\n", "\n", "\r\n")).join(lines)


def check_invariants(text, rng):
    blocks = BlockSplitter(text).get_blocks()
    streamed, start = BlockSplitter(), 0
    while start < len(text):
        end = start + rng.choice((1, 2, 7, 60, 4000))
        streamed.append_text(text[start:end])
        start = end
        if rng.random() < 0.1:
            streamed.get_blocks()
    assert streamed.get_blocks() == blocks, "the blocks depend on the chunks"
    assert "".join(split_plain_text(text)) == text
    sources = ["" if block.is_continuation else block.header for block in blocks]
    sources = [header + block.text for header, block in zip(sources, blocks, strict=True)]
    assert max(map(len, sources), default=0) <= MAX_BLOCK_CHARACTERS, "a block is too large"
    block_words = set(WORD.findall("\n".join(sources)))
    rendered_words = WORD.findall(re.sub(r"<[^>]*>", "", render_html(text)))
    assert not [word for word in rendered_words if word not in block_words], "words are lost"
    for block in blocks:
        if block.kind != "code":
            is_table = block.kind == "table"
            html = (
                render_html(block.header + block.text)
                if is_table
                else render_tokens(PARSER, unpack_tokens(block.packed_tokens), {})
            )
            assert "<" not in SAFE_TAG.sub("", html), "unsafe HTML"
            assert not is_table or html.count("<table>") == 1, (
                "a table block does not render as one table"
            )


def main(seconds):
    deadline, seed, failure_count = time.process_time() + seconds, 0, 0
    while time.process_time() < deadline and failure_count < 10:
        rng, seed = random.Random(seed), seed + 1
        try:
            check_invariants(generate_markdown(rng), rng)
        except Exception as error:  # noqa: BLE001 (any exception is a failure)
            failure_count += 1
            print(f"seed {seed - 1}: {error!r}", flush=True)
    print(f"{seed} texts, {failure_count} failures")
    return failure_count


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 600))
