"""The error for a missing path names the most similar paths in the granted directories."""

import pytest

from leanchat.tools.builtin import existing_paths


def parse_suggestions(error):
    return error.partition("The nearest paths are: ")[2].split(", ")


@pytest.mark.parametrize(
    ("tool_name", "arguments"),
    [
        ("read_file", {}),
        ("list_files", {}),
        ("search_files", {"pattern": "fee"}),
        ("edit_file", {"old_text": "a", "new_text": "b"}),
    ],
)
async def test_every_file_tool_suggests_the_nearest_paths(harness, tool_name, arguments):
    for name in ("visa/visa-fees.md", *(f"photo{index}.txt" for index in range(9))):
        harness.create_file(name)
    error = await harness.call_expecting_error(tool_name, path="visa_fee.txt", **arguments)
    assert error.startswith("visa_fee.txt does not exist.")
    assert parse_suggestions(error)[0] == "visa/visa-fees.md"
    assert len(parse_suggestions(error)) == existing_paths.MAX_SUGGESTION_COUNT


@pytest.mark.parametrize(
    ("missing_path", "expected_path"),
    [
        ("confg.py", "config.py"),
        ("Parser.PY.bak", "src/core/parser.py"),
        ("src/parser.py", "src/core/parser.py"),
        ("test/utils.py", "tests/utils.py"),
        ("config.py/utils.py", "src/utils.py"),
        ("회의록.txt", "3월 회의록.md"),
        ("scr/core", "src/core/"),
    ],
)
async def test_most_similar_path_is_first(harness, missing_path, expected_path):
    for name in ("config.py", "src/core/parser.py", "src/utils.py", "tests/utils.py"):
        harness.create_file(name)
    harness.create_file("3월 회의록.md")
    error = await harness.call_expecting_error("read_file", path=missing_path)
    assert parse_suggestions(error)[0] == expected_path


async def test_suggestions_omit_private_ignored_and_outside_paths(harness, tmp_path):
    outside_directory = tmp_path / "outside"
    outside_directory.mkdir()
    (outside_directory / "report1.txt").touch()
    (harness.granted_directory / "link").symlink_to(outside_directory)
    for name in (".private/report2.txt", ".report3.txt", "build/report4.txt", "id_rsa", "a.md"):
        harness.create_file(name)
    harness.create_file(".gitignore", "build/\n")
    error = await harness.call_expecting_error("read_file", path="report.txt")
    assert sorted(parse_suggestions(error)) == ["a.md", "link"]
    for path in ("link/report.txt", str(outside_directory / "report.txt"), ".private/report.txt"):
        assert "nearest" not in await harness.call_expecting_error("read_file", path=path)


async def test_suggestions_cover_all_granted_directories(harness, tmp_path):
    second_directory = tmp_path / "second"
    second_directory.mkdir()
    (second_directory / "budget.csv").touch()
    harness.create_file("notes.txt")
    harness.options["folders"] += (str(second_directory),)
    error = await harness.call_expecting_error("read_file", path="budgets.csv")
    assert parse_suggestions(error)[0] == f"{second_directory}/budget.csv"


async def test_large_directory_is_read_in_part_and_the_parent_first(harness, monkeypatch):
    for name in ("z/deep/target.txt", *(f"file{index}" for index in range(50))):
        harness.create_file(name)
    checked_entries = []
    monkeypatch.setattr(existing_paths, "MAX_ENTRY_COUNT", 10)
    monkeypatch.setattr(existing_paths, "is_private", checked_entries.append)
    error = await harness.call_expecting_error("read_file", path="z/deep/targets.txt")
    assert parse_suggestions(error)[0] == "z/deep/target.txt"
    assert len(checked_entries) == 1 + 10
