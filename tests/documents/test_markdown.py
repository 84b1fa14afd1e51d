import re
from html import unescape
from html.parser import HTMLParser

import pytest

from leanchat.documents.markdown.parser import render_html

PRICES = r"**$2.50** or $3, $HOME, $x^2$, \(y\)"


def extract_formulas(text):
    return [
        unescape(tex) for tex in re.findall(r'(?s)class="math">(.*?)</code>', render_html(text))
    ]


def collect_tags(html):
    start_tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: start_tags.append((tag, dict(attributes)))
    parser.feed(html)
    return start_tags


def test_prices_are_not_parsed_as_math():
    assert extract_formulas(PRICES) == ["x^2", "y"]
    assert "<strong>$2.50</strong> or $3, $HOME, " in render_html(PRICES)


def test_no_prefix_of_a_stream_parses_a_price_as_math():
    formulas = {tex for end in range(len(PRICES) + 1) for tex in extract_formulas(PRICES[:end])}
    assert formulas == {"x^2", "y"}


@pytest.mark.parametrize(
    "text",
    [
        "from $5 to $10",
        "$5-$10, $5–$10 or $5/$10",
        "**$5**/**$10**",
        "5$ or 6$, 5$/6$",
        "US$5 and CA$7",
        "$HOME/$USER:$PATH ${A}${B}",
        "($5) or ($)",
        "`$x$` and $5 or `y$`",
        "```\n$x$\n$$\ny\n$$\n```",
        r"\$x\$",
        r"see \[1\] and \[2\]",
        "rated $$ or $$$",
        "$$\n\nnever closed",
    ],
)
def test_other_dollars_and_brackets_are_not_parsed_as_math(text):
    assert extract_formulas(text) == []


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("$2x$", "2x"),
        ("$a_1 * b_1 * c$", "a_1 * b_1 * c"),
        ("$A^*$", "A^*"),
        ("$x$는", "x"),
        (r"$\$5 + x$", r"\$5 + x"),
        (r"\( a < b \)", "a < b"),
        (r"so \[x^2\] holds", "x^2"),
        ("so $$x$$ holds", "x"),
        ("Thus:\n$$\na\n=\nb\n- c\n$$", "a\n=\nb\n- c"),
        ("- item\n  \\[\n  a\n  + b\n  \\]", "a\n+ b"),
    ],
)
def test_common_math_delimiters_are_parsed(text, tex):
    assert extract_formulas(text) == [tex]


def test_images_are_not_loaded_and_show_their_url():
    html = render_html(
        '![a](http://127.0.0.1:9/a) ![b][ref] <img src="http://127.0.0.1:9/c"> ![d](/tmp/d.png)\n\n'
        "[ref]: http://127.0.0.1:9/b"
    )
    assert {tag for tag, _ in collect_tags(html)} == {"p", "a"}
    visible_text = unescape(re.sub(r"<[^>]*>", "", html))
    assert all(f"http://127.0.0.1:9/{name}" in visible_text for name in "abc")
    assert "/tmp/d.png" in visible_text


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", "file:///x", "smb://x/y", "../x", "//x", "data:text/html,x"]
)
def test_only_web_and_mail_addresses_become_links(address):
    assert render_html(f"[words]({address})") == "<p>words</p>\n"


def test_bare_addresses_become_links():
    start_tags = collect_tags(render_html("See https://example.com/a?b=1&c=2, or a@example.com."))
    assert [attributes["href"] for tag, attributes in start_tags if tag == "a"] == [
        "https://example.com/a?b=1&c=2",
        "mailto:a@example.com",
    ]


def test_raw_html_stays_text():
    assert render_html("List<String> <script>x</script>") == (
        "<p>List&lt;String&gt; &lt;script&gt;x&lt;/script&gt;</p>\n"
    )


def test_task_lists_show_their_state():
    assert re.findall(r"[☐☑] \w+", render_html("- [x] done\n- [ ] open")) == ["☑ done", "☐ open"]


@pytest.mark.parametrize("opener", ["> ", "- ", "1. ", "> - "])
def test_text_below_any_depth_of_nesting_is_kept(opener):
    assert "deep" in render_html(opener * 10_000 + "deep")


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**注意：**这里", "<strong>注意：</strong>这里"),
        ("**문장(굵게)**입니다", "<strong>문장(굵게)</strong>입니다"),
        ("这是**“引号”**的", "这是<strong>“引号”</strong>的"),
        ("**加粗*斜体*加粗**", "<strong>加粗<em>斜体</em>加粗</strong>"),
        ("**note:**here, 中 * 文 * 字, 变_量_名", "**note:**here, 中 * 文 * 字, 变_量_名"),
    ],
)
def test_emphasis_needs_no_space_beside_it_in_east_asian_text(text, html):
    assert render_html(text) == f"<p>{html}</p>\n"


@pytest.mark.parametrize("brackets", ["[" * 3000, "![" * 1500, "[[]" * 1000, "[" * 900 + "]" * 900])
def test_thousands_of_brackets_stay_text_and_later_links_are_parsed(brackets):
    html = render_html(f"{brackets} [a [b]](https://example.org)")
    assert html == f'<p>{brackets} <a href="https://example.org" rel="noreferrer">a [b]</a></p>\n'
