import re

from leanchat.settings.parsing import parse_settings
from scripts.settings_page import PAGE_PATH, format_page


def test_generated_settings_page_is_up_to_date():
    assert PAGE_PATH.read_text("utf-8") == format_page(), "run: python scripts/settings_page.py"


def test_settings_page_example_is_valid():
    example = re.search(r"```toml\n(.*?)```", format_page(), re.DOTALL)[1]
    assert parse_settings(example.encode(), "example").tools.folders[1] == r"D:\Projects"
