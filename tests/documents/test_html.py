import pytest

from leanchat.documents.html import convert_html_fragment, convert_html_to_markdown

URL = "https://a.test/loans"
PROSE = "".join(
    f"<p>Paragraph {number} explains at some length what a member may borrow, and when.</p>"
    for number in range(40)
)
SIDEBAR = "<div class=sidebar><ul>{}</ul></div>".format(
    "".join(f"<li><a href=/{number}>Another story, number {number}</a>" for number in range(90))
)


def convert_article(fragment):
    """Convert `fragment` as part of a page that is long enough to be filtered."""
    page = f"<nav><a href=/>Home</a></nav><article>{PROSE}{fragment}</article>{SIDEBAR}"
    text = convert_html_to_markdown(page, URL)
    assert "Home" not in text
    assert "Another story" not in text
    return text.partition("Paragraph 39")[2].partition("\n\n")[2].rpartition("\n\n[Navigation")[0]


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("<p>Closed on <time datetime=2026-12-24>24 December</time>.", "Closed on 24 December."),
        ("<section id=cookies><h2>Cookies</h2>One week.</section>", "## Cookies\n\nOne week."),
        ("<aside class=warning>No batteries.</aside>Ever.", "No batteries.\n\nEver."),
        ("<details><summary>Fee?</summary>None.</details>", "Fee?\n\nNone."),
        ("<p>10<sup>4</sup> H<sub>2</sub>O <s>not</s>", "10<sup>4</sup> H<sub>2</sub>O ~~not~~"),
        ("<p><span style='text-decoration: line-through'>$9</span> $8", "~~$9~~ $8"),
        ("<style>.a,b.old{text-decoration:line-through}</style><p><b class=old>9", "**~~9~~**"),
        ("<ul class=line-through><li>a<li><s>b</s> c</ul>", "- ~~a~~\n- ~~b c~~"),
        ("<p>10<span style='vertical-align:super'>6</span>", "10<sup>6</sup>"),
        ("<p><font face=Symbol>m</font>g <span style='font-family:Symbol'>W</span>", "µg Ω"),
        ("<div style='display:flex'><span>1</span><span>20</span></div>", "1 20"),
        (
            "<iframe src=/map title=Map>No frames</iframe>",
            "[[Embedded page left out: Map]](https://a.test/map)",
        ),
        ("<iframe srcdoc='<p>Fees'></iframe>", "[Embedded page left out]"),
        ("<p>A<iframe src=/t width=0></iframe><iframe src=/t hidden></iframe>", "A"),
        (
            "<svg><title>Loans</title><g><text>May</text><text><tspan>4</tspan><tspan>0</svg>",
            "[Drawing: Loans; May; 4 0]",
        ),
        ("<p>Due <time datetime=2026-05-01></time>.", "Due 2026-05-01."),
        ("<p><select><option>S<option selected>M</select><input value=3>", "M 3"),
        ("<p>A<input type=hidden value=1><input hidden value=2><input type=password value=3>", "A"),
        ("<ul><li><i class='fa fa-check'></i>A<li><i class='bi bi-x'></i>B</ul>", "- ✓ A\n- ✗ B"),
        (
            "<div role=table><div role=row><a role=cell>1</a><a role=cell>20</a></div></div>",
            "| 1 | 20 |\n| --- | --- |",
        ),
        ("<p>a_b * c\nd<br>e", "a_b * c d\ne"),
        ("<p>An <img src=a.png alt=owl><img src=b.png>", "An [Image: owl]"),
        ("<p>Shown<b hidden>, no</b><b style='display: none'>, no</b>", "Shown"),
        ("<div role=tabpanel hidden>Second tab</div>", "Second tab"),
        ("<button aria-controls=a>Fee?</button><p id=a hidden>None.", "Fee?\n\nNone."),
        ("<p><a href=#top>Top</a> <a href=javascript:f()>Go</a> <a href=//[>X</a>", "Top Go X"),
        ("<ul><li><a href='/a b.pdf'>Form</a></ul>", "- [Form](https://a.test/a%20b.pdf)"),
        ("<ol start=5><li>a<ul><li>b</ul><li value=9>c</ol>", "5. a\n   - b\n9. c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ("<ol type=a start=2><li>x</ol><ol type=I start=14><li>y</ol>", "b. x\n\nXIV. y"),
        (
            "<ul><li><input type=checkbox checked>a<li><input type=checkbox>b</ul>",
            "- [x] a\n- [ ] b",
        ),
        (
            "<pre class=language-py><b>def</b> <a href=/f>f</a>():<br>    <i>return</i> 1\n</pre>",
            "```py\ndef f():\n    return 1\n```",
        ),
        ("<pre><div>a</div><div>  ```</div></pre>", "````\na\n  ```\n````"),
        ("<p>a\x0cb\x1b\uffff&#27;&#x1B;c", "a b c"),
    ],
)
def test_article_keeps_its_meaning(fragment, expected):
    assert convert_article(fragment) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (
            "<span class=mwe-math-element><span style='display: none'><math alttext=d/7></math>"
            "</span><img src=f.svg alt=d/7></span>",
            "$d/7$",
        ),
        (
            "<span class=katex><math><semantics><mi>x</mi>"
            "<annotation encoding=application/x-tex>x^2</annotation></semantics></math>"
            "<span class=katex-html>x2</span></span>",
            "$x^2$",
        ),
        ("<span class=MathJax_Preview>ab</span><script type=math/tex>a<b</script>", "$a<b$"),
        (
            "<math display=block><mfrac><mi>d</mi><msqrt><msup><mi>x</mi><mn>10</mn></msup>"
            "<mo>+</mo><mn>1</mn></msqrt></mfrac></math>",
            r"$$\frac{d}{\sqrt{x^{10} + 1}}$$",
        ),
    ],
)
def test_formula_appears_once_as_tex(formula, expected):
    assert convert_article(f"<p>It is {formula} euros.") == f"It is {expected} euros."


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "<caption>Fees</caption><tr><th>A<th>B<tr><td><td><p>a|b<p><a href=/c>c</a>",
            "Fees\n\n| A | B |\n| --- | --- |\n|  | a\\|b [c](https://a.test/c) |",
        ),
        (
            "<tr><th colspan=2>A<th>B<tr><td rowspan=2>a<td>b<td rowspan=2>c<tr><td>d",
            "| A |  | B |\n| --- | --- | --- |\n| a | b | c |\n| a | d | c |",
        ),
        (
            "<tr><td><img alt=Yes><td><i aria-label=No></i>"
            "<tr><td><svg><title>Yes</title></svg><td><span role=img aria-label=No>✗</span>",
            "| Yes | No |\n| --- | --- |\n| Yes | No |",
        ),
        (
            "<tr><th>A<th>B<tr><td>a<td><table><tr><td>1<td>2<tr><td>3</table>",
            "| A | B |\n| --- | --- |\n| a | 1 2 ; 3 ; |",
        ),
        ("<tr><td>Menu<td><h2>News</h2><p>One<p>Two", "Menu\n\n## News\n\nOne\n\nTwo"),
    ],
    ids=["cells", "spans", "icons", "nested", "layout"],
)
def test_table_keeps_its_columns(rows, expected):
    assert convert_article(f"<table>{rows}</table>") == expected


def test_headline_and_warning_outside_the_main_content_are_kept():
    page = (
        "<div role=alert>Closed today.</div><h1>Loans</h1><time>2 May</time>"
        f"<div><div>{PROSE}</div>{SIDEBAR}</div>"
    )
    text = convert_html_to_markdown(page, URL)
    assert text.startswith("Closed today.\n\n# Loans\n\n2 May\n\nParagraph 0")
    assert text.endswith("left out: see whole_page.]")
    assert "Another story" not in text
    assert "Another story" in convert_html_to_markdown(page, URL, is_whole_page=True)


def test_index_page_keeps_its_links():
    items = "".join(
        f"<li><a href=/{number}>Story number {number} about things</a>" for number in range(400)
    )
    page = f"<h1>Latest</h1><p>{'These are the stories of the week. ' * 9}</p><ul>{items}</ul>"
    text = convert_html_to_markdown(page, URL)
    assert "[Story number 399 about things](https://a.test/399)" in text


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>a</body></html><p>b", "a\n\nb"),
        ("<title>T</title><main>a</main>", "a"),
        ("<body style='display:none'><p>a", "a"),
        ("<div>" * 1000 + "a", "a"),
        (
            "<p>a" + "<div>" * 3000,
            "a\n\n[The rest of the page is left out: its elements are nested too deeply.]",
        ),
        ("<base href=/b/><a href=c>a</a>", "[a](https://a.test/b/c)"),
        ("<meta charset=windows-1252>50 µg".encode("cp1252"), "50 µg"),
        ("<meta charset=gb2312>你好".encode(), "你好"),
        ("", ""),
    ],
    ids=range(9),
)
def test_malformed_page_loses_no_text(page, expected):
    assert convert_html_fragment(page, URL) == expected
