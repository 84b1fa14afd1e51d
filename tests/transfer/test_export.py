"""Exporting a chat as Markdown and HTML."""

import base64
import io
import re
from html.parser import HTMLParser

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from leanchat.core.chats import Chat
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import (
    Citation,
    FilePart,
    ImagePart,
    OpaquePart,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)
from leanchat.transfer.exporter import create_file_name, export_chat
from leanchat.transfer.writers.html import render_html_page
from leanchat.transfer.writers.markdown import render_markdown
from tests.store.factories import (
    create_chat_with,
    create_reply_message,
    create_result_message,
    create_user_message,
)
from tests.transfer.sample_exports import create_png

ALLOWED_TAG = re.compile(
    "html|head|meta|title|style|body|section|header|div|details|summary|pre|code|p|br|hr|a|em"
    "|strong|s|ul|ol|li|blockquote|h[1-6]|table|thead|tbody|tr|th|td"
)
INJECTION_FRAGMENTS = [
    "<script>alert(1)</script>",
    '"><img src=http://example.org/a onerror=x>',
    "![a](http://example.org/a)",
    "![a][r]",
    "[r]: javascript:alert(1)",
    "[a](file:///etc/passwd)",
    "<javascript:alert(1)>",
    "&#27;\x1b]0;title\a\x9b",
    "<!--",
    "|a|b|\n|-|-|\n|`|<b>`|",
    "> " * 30,
    *["```", "~~~", "`", "\\", "!", "<", "\n", "\n\n", "\r", "    ", "- ", "> ", "text"],
]


class TagCollector(HTMLParser):
    """Collects the start tags of a page, with their attributes."""

    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


def export_text(store, chat_id, export_format):
    output = io.BytesIO()
    export_chat(store, chat_id, export_format, output)
    return output.getvalue().decode()


def render_permissively(markdown):
    parser = MarkdownIt("commonmark").enable("table")
    parser.validateLink = lambda url: True
    return parser.render(markdown)


@given(
    st.lists(
        st.lists(st.sampled_from(INJECTION_FRAGMENTS), max_size=6).map("".join),
        min_size=2,
        max_size=2,
    )
)
@pytest.mark.parametrize(
    ("writer", "convert_to_html"),
    [(render_html_page, str), (render_markdown, render_permissively)],
)
def test_export_contains_no_script_or_external_resource(writer, convert_to_html, texts):
    first, second = texts
    cited = TextPart(
        first, (Citation(second, first), Citation(f"https://example.org/{second}", first))
    )
    parts = (
        cited,
        ReasoningPart(second),
        ToolCall("c", first, {first: second}),
        OpaquePart({}, second),
        ImagePart(first, b"", second),
    )
    messages = [
        create_user_message(second, FilePart(first, first, second)),
        Message("assistant", parts, ReplyInfo(first, second)),
        Message("tool", (ToolResult("c", first, second),)),
        create_reply_message(second),
        create_user_message("The end"),
    ]
    text = "".join(writer(Chat("id", first), messages))
    assert not re.search("[\0-\b\v-\x1f\x7f-\x9f]", text)
    assert "<p>The end</p>" in convert_to_html(text)
    for tag, attributes in TagCollector(convert_to_html(text)).tags:
        assert ALLOWED_TAG.fullmatch(tag)
        assert not any(name == "src" or name.startswith("on") for name in attributes)
        assert re.match("https?://|mailto:|[^:]*$", attributes.get("href") or "")


def test_markdown_export_renders_the_branch_and_preserves_code(store):
    code = "Use `List<T>`, not <b>:\n\n```html\n<img src=a> ![a](b)\n```"
    chat_id = create_chat_with(
        store,
        create_user_message("Why?", TextPart("Today is Monday.", hidden=True)),
        create_reply_message("", ToolCall("c1", "read_file", {"path": "a"})),
        create_result_message("No such file.", outcome="failed"),
        create_reply_message(code + "\n\n```\ncut", stop="stopped"),
        title="A *title*",
    )
    assert export_text(store, chat_id, "md").split("\n\n") == [
        r"# A \*title\*",
        "## You",
        "Why?",
        "## model",
        "**Call: read_file**",
        '```\n{\n  "path": "a"\n}\n```',
        "**Result: read_file (failed)**",
        "```\nNo such file.\n```",
        r"Use `List<T>`, not \<b>:",
        "```html\n<img src=a> ![a](b)\n```",
        "```\ncut\n```",
        "**This reply was cut short.**\n",
    ]


def test_html_export_embeds_images_and_complete_results(store):
    image = ImagePart("image/png", create_png(), "cat.png")
    chat_id = create_chat_with(
        store,
        create_user_message("Look", image),
        create_reply_message("**Look**"),
        create_result_message("line\n" * 9000 + "last"),
    )
    page = export_text(store, chat_id, "html")
    [source] = [attributes["src"] for tag, attributes in TagCollector(page).tags if tag == "img"]
    assert source == f"data:image/png;base64,{base64.b64encode(create_png()).decode()}"
    assert "<strong>Look</strong>" in page
    assert "line\nlast</pre>" in page


def test_html_export_collapses_many_steps_but_not_replies(store):
    chat_id = create_chat_with(
        store,
        "Go",
        *[create_result_message("step")] * 4,
        create_reply_message("Done"),
        create_result_message("one"),
    )
    page = export_text(store, chat_id, "html").partition("<body>")[2]
    assert page.count('class="steps"') == 1
    assert re.search(r"results \(4\).*</details>\n</details>\n<div[^>]*><p>Done", page, re.DOTALL)


@pytest.mark.parametrize("path", ["/home/ada/tiny.gguf", "C:\\Users\\ada\\tiny.GGUF"])
def test_local_model_is_named_without_its_directory(store, path):
    chat_id = create_chat_with(
        store, Message("assistant", (TextPart("Hi"),), ReplyInfo("local", path))
    )
    assert "\n## tiny\n" in export_text(store, chat_id, "md")


def test_file_name_is_valid_for_any_title():
    assert (
        create_file_name(Chat("ab12", '../CON: "회의"?\n'), "md") == "1970-01-01-CON-회의-ab12.md"
    )
    assert len(create_file_name(Chat("a" * 32, "𠀀" * 999), "json").encode()) <= 255


@pytest.mark.parametrize(
    ("writer", "convert_to_html"),
    [(render_html_page, str), (render_markdown, render_permissively)],
)
@pytest.mark.parametrize(
    "text",
    ["2*3*4 in __init__.py", "# a\n  b", "- a\n1. b", "a\n===", "<b>&amp; `c` \\* [d](e)", "```"],
)
def test_user_text_is_exported_as_typed(writer, convert_to_html, text):
    page = convert_to_html("".join(writer(Chat("id", "Title"), [create_user_message(text)])))
    assert text in lxml.html.fromstring(page).text_content()


@pytest.mark.parametrize("title", ["हिन्दी", "தமிழ்", "ที่นี่", "cafe\u0301", "می\u200cروم"])
def test_a_file_name_keeps_combining_marks_and_joiners(title):
    assert create_file_name(Chat("ab12", f"❤️ {title}!"), "md") == f"1970-01-01-{title}-ab12.md"
