"""The file tools, given look-alike characters, decomposed Unicode, and tabs against spaces."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.tools.builtin import edit_matching
from leanchat.tools.builtin.lookalikes import expand_pattern, fold_lookalikes
from tests.support.secret_samples import create_private_key


def decompose_text(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("content", "old_text", "new_text", "expected"),
    [
        ("It’s the “last” day.", 'It\'s the "last"', 'It\'s the "first"', "It’s the “first” day."),
        ("It's 9-5", "It’s 9–5", "It’s 9–6", "It's 9-6"),
        ("5\xa0€… or ﬁve\u200b", "5 €... or five", "6 €... or five", "6\xa0€… or ﬁve\u200b"),
        ("a’b “c”", 'a\'b "c"', "a'b «c»", "a’b «c»"),
        (
            decompose_text("un café, 한글"),
            "café, 한글",
            "café; 한글",
            decompose_text("un café; 한글"),
        ),
        (decompose_text("한 하"), "하", "x", decompose_text("한 x")),
        ("x\ty  \r\nz\r\n", "x y\nz", "x y\nw", "x\ty  \r\nw\r\n"),
        (
            "{\n\tif a {\n\t\tb\n\t}\n}\n",
            "    if a {\n        b\n    }",
            "    if a {\n        if c {\n            b\n        }\n    }",
            "{\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n",
        ),
        ("if a:\n  b\n", "if a:\n\tb", "if a:\n\tb\n\tc", "if a:\n  b\n  c\n"),
        ("a\n\tb\nc\n", "    b\n", "", "a\nc\n"),
    ],
)
async def test_edit_keeps_the_characters_of_the_file(
    harness, content, old_text, new_text, expected
):
    path = harness.create_file("a", content.encode())
    await harness.call_expecting_success(
        "edit_file", path="a", old_text=old_text, new_text=new_text
    )
    assert path.read_bytes().decode() == expected


@pytest.mark.parametrize(
    ("content", "old_text", "expected"),
    [
        ("it’s\nit‘s\n", "it's", "Line 2 has '‘' (U+2018) where old_text has \"'\":\nit‘s"),
        (
            "if a:\n    b\n    c\n",
            "    b\n        c",
            "Line 3 has 'c' where old_text has a space:\n    b\n    c",
        ),
        (
            "x\nthe pаyment is due\n",
            "the payment is due",
            "Line 2 has 'а' (U+0430) where old_text has 'a':\nthe pаyment is due",
        ),
        ("10⁴ euros", "104 euros", "Line 1 has '⁴' (U+2074) where old_text has '4':\n10⁴ euros"),
        (
            "    x = compute_totals(a)\n",
            "compute_total(a)",
            "Line 1 has 's' where old_text has '(':\ncompute_totals(a)",
        ),
        ("x = 1\n", "something else", "copy it exactly, with its indentation."),
    ],
)
async def test_edit_without_a_single_match_shows_what_differs(harness, content, old_text, expected):
    path = harness.create_file("a", content.encode())
    error = await harness.call_expecting_error(
        "edit_file", path="a", old_text=old_text, new_text="", replace_all=True
    )
    assert error.endswith(expected)
    assert path.read_bytes().decode() == content


async def test_edit_error_does_not_quote_a_file_with_a_secret(harness):
    harness.create_file("a", f"first line\nsecond line\n{create_private_key()}")
    await harness.call_expecting_success("read_file", path="a", limit=1)
    error = await harness.call_expecting_error(
        "edit_file", path="a", old_text="second lime", new_text=""
    )
    assert "second" not in error


@given(*[st.text("ab'’é\u0301 \xa0\u200b\t\n.…", max_size=size) for size in (30, 5)])
def test_an_edit_that_changes_nothing_keeps_the_text(text, old_text):
    for start, end in edit_matching.find_equivalent_spans(text, old_text):
        adapted_text = edit_matching.adapt_edit(text, (start, end), old_text, old_text)
        assert adapted_text in (None, text[start:end])
        if adapted_text is not None:
            assert fold_lookalikes(adapted_text) == fold_lookalikes(old_text)


@pytest.mark.parametrize(
    ("name", "typed_name"),
    [
        ("Shot at 9.15\u202fAM.txt", "Shot at 9.15 AM.txt"),
        ("Kim’s – notes.txt", "Kim's - notes.txt"),
        (decompose_text("résumé/회의록.txt"), "résumé/회의록.txt"),
    ],
)
async def test_a_missing_name_resolves_to_its_only_lookalike(harness, name, typed_name):
    path = harness.create_file(name, "one")
    assert await harness.call_expecting_success("read_file", path=typed_name) == "one"
    await harness.call_expecting_success("write_file", path=typed_name, content="two")
    assert path.read_text() == "two"
    matches = await harness.call_expecting_success("search_files", pattern="two", glob=typed_name)
    assert matches == f"{name}:1: two"


async def test_several_lookalike_names_are_listed_distinguishably(harness):
    harness.create_file("a\u202fb", "one")
    harness.create_file("a\xa0b", "two")
    error = await harness.call_expecting_error("read_file", path="a b")
    assert error.startswith("a b does not exist.")
    assert r"a\u202fb" in error
    assert r"a\u00a0b" in error


async def test_a_lookalike_link_does_not_leave_the_granted_directory(harness, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    (harness.granted_directory / "a–b").symlink_to(tmp_path / "outside.txt")
    assert "outside the granted" in await harness.call_expecting_error("read_file", path="a-b")


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        (decompose_text("Un café 회의록"), "café 회의록$"),
        ("Un café", decompose_text("café")),
        ("It’s 9–5", "it's [0-9]-\\d"),
        ("costs 50\xa0€", "costs 50 €"),
    ],
)
async def test_search_matches_lookalikes(harness, line, pattern):
    harness.create_file("a", line.encode())
    assert await harness.call_expecting_success("search_files", pattern=pattern) == f"a:1: {line}"


@pytest.mark.parametrize("pattern", ["[a-z' ]", r"[]\]-]", "(?i-s)a", r"\Qa-b\E\-", "[[:alpha:]-]"])
def test_escapes_classes_and_flags_are_not_expanded(pattern):
    assert expand_pattern(pattern) == pattern
