import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.documents.markdown.blocks import (
    MAX_LINE_CHARACTERS,
    BlockSplitter,
    MarkdownBlock,
    split_plain_text,
)
from leanchat.documents.markdown.parser import create_parser, render_tokens
from leanchat.documents.markdown.token_packing import unpack_tokens
from tests.documents import markdown_fuzz


def split_blocks(text):
    return [replace(block, packed_tokens=b"") for block in BlockSplitter(text).get_blocks()]


def render_blocks(text):
    return [
        render_tokens(create_parser(), unpack_tokens(block.packed_tokens), {})
        for block in BlockSplitter(text).get_blocks()
    ]


def list_block_kinds(text):
    return [block.kind for block in split_blocks(text)]


def test_code_and_tables_are_separate_blocks():
    assert split_blocks("Before\n```py\nx = 1\n\n```\nBetween\na|b\n-|-\n1|2\n\nAfter") == [
        MarkdownBlock("prose", "Before\n"),
        MarkdownBlock("code", "x = 1\n\n", "py"),
        MarkdownBlock("prose", "Between\n"),
        MarkdownBlock("table", "| 1 | 2 |\n", "| a | b |\n|-|-|\n"),
        MarkdownBlock("prose", "After"),
    ]


def test_a_fence_is_code_before_it_is_closed():
    assert split_blocks("```sh\nls") == [MarkdownBlock("code", "ls", "sh")]


def test_longer_fence_contains_a_shorter_one():
    assert split_blocks("````md\n```\nx\n```\n````") == [
        MarkdownBlock("code", "```\nx\n```\n", "md")
    ]


def test_code_in_a_list_keeps_its_depth_and_the_numbering_continues():
    text = "1. One:\n   ```\n   a\n     b\n   ```\n   More.\n1. Two\n"
    assert split_blocks(text) == [
        MarkdownBlock("prose", "1. One:\n"),
        MarkdownBlock("code", "a\n  b\n", depth=1),
        MarkdownBlock("prose", "   More.\n", depth=1),
        MarkdownBlock("prose", "1. Two\n", is_continuation=True),
    ]
    assert render_blocks(text)[2:] == ["<p>More.</p>\n", '<ol start="2">\n<li>Two</li>\n</ol>\n']


def test_long_list_is_split_between_items():
    blocks = render_blocks(
        "".join(f"{number}. Item\n   - below {number}\n" for number in range(1, 400))
    )
    assert len(blocks) > 5
    assert sum(block.count("<li>") for block in blocks) == 2 * 399
    assert not any("<pre>" in block for block in blocks)


def test_blocks_of_long_code_concatenate_to_the_original():
    code = "".join(f"\tline {number}\n" for number in range(500)) + "x" * 10_000 + "\nend\n"
    blocks = split_blocks(f"```\n{code}```")
    assert "".join(block.text for block in blocks) == code
    assert [block.is_continuation for block in blocks] == [False] + [True] * (len(blocks) - 1)


def test_every_block_of_a_long_table_has_the_header():
    rows = "".join(f"| {number} | x |\n" for number in range(100))
    blocks = split_blocks(f"a|b\n-|-\n{rows}")
    assert {block.header for block in blocks} == {"| a | b |\n|-|-|\n"}
    assert "".join(block.text for block in blocks) == rows


def test_link_definitions_are_collected_outside_code():
    splitter = BlockSplitter("See [this][1].\n```\n[2]: code\n```\n[1]: https://example.com")
    splitter.get_blocks()
    assert splitter.definitions == ["[1]: <https://example.com>"]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_newlines_are_normalized_across_chunks(newline):
    text, splitter = "a\n\n```\nb\n\n```\nc|d\n-|-\n", BlockSplitter()
    for character in text.replace("\n", newline):
        splitter.append_text(character)
    assert splitter.get_blocks() == BlockSplitter(text).get_blocks()


@pytest.mark.parametrize("unit", ["x", "word ", ">", "[", "- ", "|", "`", "한"])
def test_megabyte_line_is_split_at_the_line_limit(unit):
    text = unit * (1_000_000 // len(unit))
    assert max(len(block.text) for block in split_blocks(text)) <= MAX_LINE_CHARACTERS
    assert max(map(len, split_plain_text(text))) <= MAX_LINE_CHARACTERS


def test_appending_reuses_all_blocks_except_the_last():
    splitter = BlockSplitter("```\n" + "line\n" * 3000)
    before = splitter.get_blocks()
    splitter.append_text("more\n")
    assert all(old is new for old, new in zip(before[:-1], splitter.get_blocks(), strict=False))


@pytest.mark.parametrize("first_seed", [20, 70])
def test_invariants_hold_for_generated_markdown(first_seed):
    for rng in map(random.Random, range(first_seed, first_seed + 50)):
        markdown_fuzz.check_invariants(markdown_fuzz.generate_markdown(rng), rng)


@given(st.text(), st.randoms(use_true_random=False))
def test_invariants_hold_for_any_text(text, rng):
    markdown_fuzz.check_invariants(text, rng)


def test_a_line_indented_like_code_ends_a_table():
    assert list_block_kinds("a|b\n-|-\n1|2\n    > c|d\n    -|-") == ["table", "prose"]
