import codecs
import copy
import re
import tomllib
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from leanchat.providers.options import ConnectionOptions
from leanchat.settings.file import SettingsFile
from leanchat.settings.parsing import SettingsError
from leanchat.settings.schema import Settings

SAMPLE = """\
# My settings
model = "work/org/big-model"  # the usual one

[connections.work]
api = "anthropic"  # at the office
key_env = "WORK_KEY"

[context]
trigger = 5000  # tokens
saving = "balanced"

[connections.work.models."big-1.5"]
context_window = 200000

[tools]
folders = ["~/문서"]
"""


@pytest.fixture
def settings_file(home):
    return SettingsFile(home / "settings.toml")


def load_content(settings_file, content):
    settings_file.path.write_bytes(content.encode() if isinstance(content, str) else content)
    return settings_file.load_settings()


def test_missing_file_loads_defaults_and_is_not_created(settings_file):
    assert settings_file.load_settings() == Settings()
    assert not settings_file.path.exists()


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "  \t\n").rstrip(),
        SAMPLE.replace('"anthropic"', '" Anthropic "').replace("WORK_KEY", "WORK_KEY "),
    ],
)
def test_bom_crlf_whitespace_and_letter_case_are_tolerated(settings_file, content):
    clean = load_content(settings_file, SAMPLE)
    assert clean.connections["work"].models["big-1.5"].context_window == 200_000
    assert clean.tools.folders == ("~/문서",)
    assert load_content(settings_file, content) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAMPLE.replace("5000", '"5000"'), "line 9: context.trigger should be a whole number."),
        (SAMPLE.replace("5000", "true"), "line 9: context.trigger should be a whole number."),
        (SAMPLE.replace("5000", "-1"), "context.trigger should be at least 0."),
        (SAMPLE.replace("5000", "5,000"), "line 9 is not valid TOML"),
        (SAMPLE.replace("trigger", "triger"), "is not a setting; the nearest is trigger."),
        (SAMPLE.replace("[tools]", "[Tools]"), "line 15: Tools is not a setting; the nearest is"),
        (SAMPLE.replace("balanced", "cheap"), "should be 'at-trigger', 'balanced' or 'thrifty'"),
        (SAMPLE.replace('["~/문서"]', '"~"'), "tools.folders should be a list in square brackets,"),
        (SAMPLE.replace("~/문서", r"C:\Users"), "write a Windows path between 'single quotes'."),
        (SAMPLE.replace("~/문서", r"C:\temp"), "write a Windows path between 'single quotes'."),
        (SAMPLE.replace("connections.work", 'connections."a/b"'), "without a slash"),
        ("spending_cap = inf", "spending_cap should be a number."),
        ("spending_cap = nan", "spending_cap should be a number."),
        ("window.zoom = 3", "window.zoom should be at most 2."),
        ("tools.folders = [1]", "tools.folders should be a list in square brackets,"),
        ("context = 1", "context should be a table."),
        ("connections.work = 1", "connections.work should be a table."),
        ("connections.work.models = []", "connections.work.models should be a table."),
        ("connections.a.models.b.tool = true", "is not a setting; the nearest is tools."),
        (SAMPLE.replace("= 200000", "= 0"), "line 13: connections.work.models.big-1.5.context_"),
        ("model = “work/big”", "only straight quotes and plain spaces."),
        ("model\xa0= 'work/big'", "only straight quotes and plain spaces."),
        ("tools.folders = ['C:\\Users'", "line 1 is not valid TOML: unclosed array."),
        ("model = 2026-01-01", "model should be text in quotes."),
        (SAMPLE.encode("utf-16"), "is not saved as UTF-8 text."),
        ("model = " + "[" * 5000 + "]" * 5000, "nested too deeply."),
        ("[" + "a." * 200_000 + "a]", "nested too deeply."),
        ("#" * 1_000_001, "over the limit of 1 MB."),
    ],
    ids=lambda value: value[-40:] if len(value) < 80 else "",
)
def test_invalid_file_is_reported_and_never_overwritten(settings_file, content, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        load_content(settings_file, content)
    before = settings_file.path.read_bytes()
    with pytest.raises(SettingsError, match=re.escape(message)):
        settings_file.update_settings({("context", "keep"): 1})
    assert settings_file.path.read_bytes() == before


@pytest.mark.parametrize("line", ['api_key = "sk-secret"', 'api = "sk-secret"', "key = sk-secret"])
def test_errors_do_not_quote_a_pasted_api_key(settings_file, line):
    with pytest.raises(SettingsError) as raised:
        load_content(settings_file, f"[connections.work]\n{line}\n")
    assert "sk-secret" not in "".join(traceback.format_exception(raised.value))


def test_update_preserves_comments_order_line_endings_and_bom(settings_file):
    def encode_with_bom_and_crlf(text):
        return codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()

    work = (
        load_content(settings_file, encode_with_bom_and_crlf(SAMPLE))
        .connections["work"]
        .model_copy(update={"api": "openai"})
    )
    settings_file.update_settings({("context", "trigger"): 9, ("connections", "work"): work})
    assert settings_file.path.read_bytes() == encode_with_bom_and_crlf(
        SAMPLE.replace("5000", "9").replace("anthropic", "openai")
    )


def test_update_is_atomic(settings_file):
    load_content(settings_file, SAMPLE)
    with pytest.raises(SettingsError, match=r"Not saved: context\.keep should be at least"):
        settings_file.update_settings({("context", "trigger"): 9, ("context", "keep"): -1})
    assert settings_file.path.read_text("utf-8") == SAMPLE


def test_concurrent_updates_are_all_saved(settings_file):
    def add_connection(number):
        SettingsFile(settings_file.path).update_settings(
            {("connections", f"c{number}"): ConnectionOptions()}
        )

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(add_connection, range(12)))
    assert len(settings_file.load_settings().connections) == 12


LAYOUTS = [
    "",
    SAMPLE,
    'context.keep = 1\nconnections.work.api = "openai"\ncontext.trigger = 2\n',
    'context = { keep = 1 }\nconnections = { work = { api = "openai" } }\n',
    '[connections]\nwork.api = "openai"\nwork.models.m = { tools = true }\n[tools]',
    '[connections.work.models.m]\n[context]\n[connections.home]\n[connections.work]\napi="gemini"',
]
names = st.sampled_from(["work", "home", 'a.b "c"', "회사"])
text = st.text(st.characters(exclude_categories=["Cs"])).map(str.strip)
changes = st.one_of(
    st.tuples(st.sampled_from([("model",), ("instructions",)]), st.none() | text),
    st.tuples(st.tuples(st.just("context"), st.just("keep")), st.none() | st.integers(0, 9)),
    st.tuples(st.just(("window", "theme")), st.just("dark")),
    st.tuples(st.tuples(st.just("connections"), names), st.sampled_from([None, {"api": "ollama"}])),
    st.tuples(names.map(lambda n: ("connections", n, "base_url")), st.just("http://a.test")),
    st.tuples(names.map(lambda n: ("connections", n, "models", n, "max_output")), st.just(5)),
)


@given(layout=st.sampled_from(LAYOUTS), steps=st.lists(changes, max_size=5))
@example(layout=LAYOUTS[2], steps=[(("connections", "home", "base_url"), "http://a.test")])
def test_update_changes_only_the_given_key_in_any_layout(tmp_path_factory, layout, steps):
    settings_file = SettingsFile(tmp_path_factory.getbasetemp() / "layout.toml")
    load_content(settings_file, layout)
    expected = tomllib.loads(layout)
    for path, value in steps:
        table = expected
        for key in path[:-1]:
            table = table.setdefault(key, {})
        if value is None:
            table.pop(path[-1], None)
        else:
            table[path[-1]] = copy.copy(value)
        assert settings_file.update_settings({path: value}) == Settings.parse_table(expected)
