"""The blocks of a text, taken together, show what the parser shows for the whole text."""

import random
from html.parser import HTMLParser

import pytest

from leanchat.documents.markdown import blocks
from leanchat.documents.markdown.blocks import BlockSplitter
from leanchat.documents.markdown.parser import create_parser, render_html, render_tokens
from leanchat.documents.markdown.token_packing import unpack_tokens
from tests.documents import markdown_fuzz

PARSER = create_parser()
QUOTED_CODE = "> ```sh\n" + "> # a comment, and no heading\n> ls\n" * 200 + "> ```\n"
NESTED_FENCES = "Run:\n```\nls\n```\n\n```py\npass\n```\n"
FORMULA = "$$\na\n+ b\n+ c\n$$\n"


class OutlineParser(HTMLParser):
    """Lists each word and item marker with what formats it, which splitting must not change."""

    def __init__(self):
        super().__init__()
        self.entries = []
        self.indent_depth = 0
        self._open_tags = []
        self._next_numbers = []

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag in ("ul", "ol"):
            self._next_numbers.append(int(attributes.get("start", 1)))
        elif tag == "li":
            is_ordered = self._open_tags[-1][0] == "ol"
            self._add_entry(f"item {self._next_numbers[-1]}" if is_ordered else "bullet")
            self._next_numbers[-1] += 1
        elif tag == "hr":
            self._add_entry("rule")
        is_formula = attributes.get("class") == "math"
        self._open_tags.append((tag, attributes.get("href"), attributes.get("style"), is_formula))

    def handle_endtag(self, tag):
        assert self._open_tags.pop()[0] == tag
        if tag in ("ul", "ol"):
            self._next_numbers.pop()

    def handle_data(self, data):
        for word in data.split():
            self._add_entry(word)

    def _add_entry(self, text):
        depth = self.indent_depth + sum(tag[0] == "li" for tag in self._open_tags)
        ignored = ("p", "ul", "ol", "li", "thead", "tbody", "div")
        self.entries.append(
            (text, depth, [tag for tag in self._open_tags if tag[0] not in ignored])
        )


def render_block(block, definitions):
    env = {}
    PARSER.parse("\n\n".join(definitions), env)
    if block.kind == "prose":
        return render_tokens(PARSER, unpack_tokens(block.packed_tokens), env)
    if block.kind == "code":
        return render_html(f"{'~' * 99}\n{block.text}")
    html = PARSER.render(block.header + block.text, env)
    return "<table>" + html.partition("</thead>")[2] if block.is_continuation else html


def assert_blocks_match_parser(text):
    expected, actual, splitter = OutlineParser(), OutlineParser(), BlockSplitter(text)
    expected.feed(render_html(text))
    for block in splitter.get_blocks():
        actual.indent_depth = block.depth
        actual.feed(render_block(block, splitter.definitions))
    assert actual.entries == expected.entries


@pytest.fixture(params=["default", "small"])
def block_size(request, monkeypatch):
    """With small blocks, parsing resumes after almost every line."""
    if request.param == "small":
        monkeypatch.setattr(blocks, "PROSE_WEIGHT", 1)
        monkeypatch.setattr(blocks, "FINALIZE_INTERVAL_WEIGHT", 1)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(QUOTED_CODE, id="quoted-code"),
        pytest.param("1. Run:\n" + QUOTED_CODE.replace("> ", "   > "), id="quoted-code-in-item"),
        pytest.param("A line of a long paragraph.\n" * 40 + FORMULA, id="formula-after-prose"),
        pytest.param(("Some words.\n" + FORMULA) * 200, id="formulas"),
        pytest.param("\\[\na\n" + "- b\n" * 50 + "\\]\n", id="long-formula"),
        pytest.param("So $$a\nb$$ and **bold\ntext** and `a\nb` hold\n" * 300, id="inline-spans"),
        pytest.param("> a|b\n> -|-:\n" + "> 1|2 \\| 3\n" * 300, id="quoted-table"),
        pytest.param(
            "".join(f"> 1. item {number}\n>    - below\n" for number in range(300)),
            id="quoted-list",
        ),
        pytest.param("> Quoted\n" + "lazy continuation\n" * 400, id="lazy-quote"),
        pytest.param("    # indented code\n\n" * 300, id="indented-code"),
        pytest.param("```\n" + ("# $$ " + "x" * 900 + "\n") * 70, id="code-like-a-formula"),
        pytest.param("- ```\n" + "  - code\n" * 300, id="code-that-opens-an-item"),
        pytest.param("```md\n" + NESTED_FENCES * 60 + "```\n\n# End\n", id="nested-fences"),
        pytest.param("```md\n```sh\n" + "ls\n" * 300 + "```\na\n```\nb\n", id="long-inner-fence"),
        pytest.param("See[^a].\n\n[^a]: Note\n" + "\n    More.\n" * 300, id="long-footnote"),
        pytest.param("`a|b`|c\n-|-\n" + "`1|2`|3<br>4|5\n" * 50, id="surplus-cells"),
        pytest.param("- [x] done\n" * 300, id="tasks"),
        pytest.param("-\n" * 3000 + "\n" * 5000 + "  end", id="empty-lines"),
        pytest.param("See [a].\n\n" * 200 + "> [a]:\n> https://example.org\n", id="definition"),
    ],
)
def test_long_constructs_match_the_parser(text):
    assert_blocks_match_parser(text)


@pytest.mark.usefixtures("block_size")
def test_generated_markdown_matches_the_parser():
    for seed in range(60):
        assert_blocks_match_parser(generate_markdown(random.Random(seed)))


@pytest.mark.usefixtures("block_size")
def test_generated_nested_fences_match_the_parser():
    lines = ("```", "```", "```sh", "```md", "````", "  ```", "", "", "a:", *"bcdefghijklmnop")
    for seed in range(40):
        rng = random.Random(seed)
        prefix = rng.choice(("", "", "> "))
        content = ["```md", *rng.choices(lines, k=200)]
        assert_blocks_match_parser("".join(f"{prefix}{line}\n" for line in content))


def generate_markdown(rng):
    """Nest random lines, some repeated until they exceed a block, in quotes and list items."""
    sections = []
    for _ in range(rng.randint(1, 3)):
        lines = markdown_fuzz.generate_markdown(rng, overlong_rate=0).replace("\r", "").split("\n")
        for _ in range(rng.choice((0, 0, 1, 2))):
            first, rest = rng.choice((("> ", "> "), ("- ", "  "), ("7. ", "   ")))
            lines = [first + lines[0], *(rest + line for line in lines[1:])]
        sections += lines
    return "\n".join(sections) + "\n"
