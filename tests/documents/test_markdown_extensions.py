"""Markdown as models write it, where that differs from GFM."""

import re
from html import unescape
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from leanchat.documents.markdown.blocks import BlockSplitter
from leanchat.documents.markdown.normalization import normalize_markdown
from leanchat.documents.markdown.parser import render_html

GFM_PARSER = MarkdownIt("commonmark").enable("table")
READMES = (
    "# Tides\n\nInstall it:\n\n```bash\npip install tides\n```\n\n## Licence\n\nMIT\n",
    "Run:\n```\nmake\n```\n\n```\nmake test\n```\n",
    "1. Build:\n   ```\n   make\n   ```\n- ```sh\n  ls\n  ```\n",
    "```md\n```py\npass\n```\n```\n",
    "# A heading alone\n",
)


def list_cells(html):
    return re.findall(r"(?s)<t[dh]>(.*?)</t[dh]>", html)


def list_code_blocks(html):
    return [unescape(code) for code in re.findall(r"(?s)<pre><code[^>]*>(.*?)</code>", html)]


@pytest.mark.parametrize("readme", READMES)
@pytest.mark.parametrize("opening", ["```markdown", "```MD", "````markdown"])
def test_markdown_block_holds_its_nested_fences(opening, readme):
    fence = re.match("`+", opening)[0]
    text = f"Here it is:\n\n{opening}\n{readme}{fence}\nSave it as **README.md**."

    assert list_code_blocks(render_html(text)) == [readme]
    assert render_html(text).endswith("<p>Save it as <strong>README.md</strong>.</p>\n")
    splitter = BlockSplitter()
    for character in text:
        splitter.append_text(character)
        blocks = splitter.get_blocks()
    assert [block.kind for block in blocks] == ["prose", "code", "prose"]
    assert blocks[1].text == readme


def test_fence_of_another_language_does_not_nest():
    assert list_code_blocks(render_html("```py\n```sh\n```\n\nText")) == ["```sh\n"]


@pytest.mark.parametrize(
    ("row", "expected_cells"),
    [
        ("| `ls | wc -l` | counts |", ["<code>ls | wc -l</code>", "counts"]),
        ("| ``a || `b` `` | `c\\|d` |", ["<code>a || `b` </code>", "<code>c|d</code>"]),
        ("| $|x|$ | norm |", ['<code class="math">|x|</code>', "norm"]),
        ("| ` | ` |", ["`", "`"]),
        ("| $5 | $6 | surplus |", ["$5", "$6 | surplus"]),
        (
            "| a<br>b<BR/>c<br />d | `<br>` |",
            ["a<br />\nb<br />\nc<br />\nd", "<code>&lt;br&gt;</code>"],
        ),
        ("| \\<br> | <br onclick=x> |", ["&lt;br&gt;", "&lt;br onclick=x&gt;"]),
    ],
)
def test_table_cell_keeps_its_content(row, expected_cells):
    text = f"| `a|b` | c |\n|---|---|\n{row}\n"
    [block] = BlockSplitter(text).get_blocks()
    for source in (text, block.header + block.text):
        assert list_cells(render_html(source)) == ["<code>a|b</code>", "c", *expected_cells]


def test_line_break_tag_outside_a_table_is_text():
    assert render_html("a<br>b") == "<p>a&lt;br&gt;b</p>\n"


def test_normalized_markdown_means_the_same_to_a_gfm_parser():
    text = f"```markdown\n{READMES[0]}```\n\n| a | b |\n|-|-|\n| `ls | wc` | counts |\n"
    assert GFM_PARSER.render(normalize_markdown(text)) == render_html(text)


def test_footnotes_are_superscripts_and_notes():
    html = render_html("A[^1][^2], b[^src], [^a-z].\n\n[^1]: *One*\n[^src]: https://example.com")
    assert html == (
        "<p>A<sup>1</sup><sup>,2</sup>, b<sup>src</sup>, [^a-z].</p>\n"
        '<div class="footnote"><sup>1</sup> <em>One</em></div>\n'
        '<div class="footnote"><sup>src</sup> '
        '<a href="https://example.com" rel="noreferrer">https://example.com</a></div>\n'
    )


def test_footnote_label_is_escaped():
    assert "<b>" not in render_html("[^<b>]\n\n[^<b>]: x")


@pytest.mark.parametrize(
    ("text", "expected_url"),
    [
        ("时刻表见 https://example.com/ferry，周末加开两班。", "https://example.com/ferry"),
        ("订票（https://example.com/tickets）需要护照。", "https://example.com/tickets"),
        ("访问https://example.com获取更多", "https://example.com"),
        ("地址:https://example.com/a,周末", "https://example.com/a"),
        ("「https://example.com/a」と", "https://example.com/a"),
        ("“https://example.com/a”是", "https://example.com/a"),
        ("**https://example.com/a**を", "https://example.com/a"),
        ("https://example.com/ferry를 보세요", "https://example.com/ferry"),
        ("或www.example.com。", "http://www.example.com"),
        ("邮箱：a.b@example.com，谢谢", "mailto:a.b@example.com"),
        ("见https://example.com/文档/北京。", "https://example.com/文档/北京"),
        ("https://example.com/wiki/2020年、", "https://example.com/wiki/2020年"),
        ("https://example.com/s?q=北京&a=1！", "https://example.com/s?q=北京&a=1"),
        ("[文档](https://example.com/a，b)。", "https://example.com/a，b"),
    ],
)
def test_link_ends_at_east_asian_punctuation(text, expected_url):
    urls = re.findall(r'href="([^"]*)"', render_html(text))
    assert [unquote(unescape(url)) for url in urls] == [expected_url]


@pytest.mark.parametrize(
    ("text", "expected_html"),
    [
        ("这是**“粗体”**和", "这是<strong>“粗体”</strong>和"),
        ("**(주의)**는", "<strong>(주의)</strong>는"),
        ("旧~~删除。~~新", "旧<s>删除。</s>新"),
        ("__注意：__这是", "<strong>注意：</strong>这是"),
        ("报告_最终_版", "报告_最终_版"),
    ],
)
def test_emphasis_needs_no_space_beside_east_asian_text(text, expected_html):
    assert render_html(text) == f"<p>{expected_html}</p>\n"
