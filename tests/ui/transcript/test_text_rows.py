"""Incremental splitting of streamed Markdown into rows."""

from hypothesis import given
from hypothesis import strategies as st

from leanchat.ui.transcript.models.text_rows import TextRowCache

KEY = (1, "text", 0)
SEGMENTS = [
    "```py\n",
    "```\n",
    "x = 1\n" * 45,
    "y" * 90 + "\n",
    "\n| a | b |\n|--|--|\n",
    "| 1 | 2 |\n" * 14,
    "Some [words][1]. " * 40 + "\n\n",
    "[1]: https://example.org\n",
]


def pair_with_chunks(rows):
    return [(row, getattr(row.content, "chunks", None)) for row in rows]


@given(st.lists(st.sampled_from(SEGMENTS), max_size=12), st.integers(20, 400))
def test_rows_do_not_depend_on_how_the_text_was_streamed(segments, delta_length):
    text, cache = "".join(segments), TextRowCache()
    for end in range(delta_length, len(text), delta_length):
        rows = cache.get_rows(KEY, text[:end], is_streaming=True)
        assert pair_with_chunks(rows) == pair_with_chunks(
            TextRowCache().get_rows(KEY, text[:end], is_streaming=True)
        )
    assert pair_with_chunks(cache.get_rows(KEY, text)) == pair_with_chunks(
        TextRowCache().get_rows(KEY, text)
    )


def test_delta_does_not_rebuild_earlier_rows_of_a_code_block():
    text, cache = "```py\n" + "x = 1\n" * 3000, TextRowCache()
    before = cache.get_rows(KEY, text, is_streaming=True)
    after = cache.get_rows(KEY, text + "x = 2\n", is_streaming=True)
    assert len(after) == 76
    assert sum(old is not new for old, new in zip(before, after, strict=False)) <= 2
