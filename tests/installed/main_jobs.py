"""The main jobs, on the installed Leanchat that LEANCHAT_PROGRAM names. Pass this file to pytest.

Most of these reach a library that is imported on first use, and that freezing can leave out.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from leanchat.engine.engine import Engine
from leanchat.system.directories import AppDirectories
from tests.support.desktop_driver import start_virtual_display
from tests.support.fake_provider import FakeCall
from tests.support.fake_provider.demo import MARKDOWN_SAMPLE
from tests.support.mcp_servers.reference_servers import create_python_server_config
from tests.support.settings_file import write_settings
from tests.support.subprocesses import start_process, wait_until_ready
from tests.support.web_server import start_web_server

PROGRAM = shutil.which(os.environ["LEANCHAT_PROGRAM"])


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_installed(*arguments):
    process = subprocess.run([PROGRAM, *arguments], capture_output=True, encoding="utf-8", input="")
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def add_time_server(home):
    servers = {"mcpServers": {"time": create_python_server_config("time")}}
    (home / "mcp.json").write_text(json.dumps(servers))


def test_the_built_in_model_calls_an_mcp_server(home, model_file):
    add_time_server(home)
    model = json.dumps(f"local/{model_file}")
    (home / "settings.toml").write_text(f"model = {model}\n[connections.local]\nbuiltin = true")
    prompt = "Call time__get_current_time with the timezone Asia/Seoul"
    events = [
        json.loads(line) for line in run_installed("ask", "--yes", "--json", prompt).splitlines()
    ]
    assert "+09:00" in str([event for event in events if event["type"] == "tool_result"])
    assert events[-1]["text"]


def test_the_built_in_tools_work_and_the_chat_is_kept(home, fake, tmp_path):
    import docx
    import openpyxl
    import pptx
    from reportlab.pdfgen.canvas import Canvas

    (document := docx.Document()).add_paragraph("marker")
    document.save("a.docx")
    (workbook := openpyxl.Workbook()).active["A1"] = "marker"
    workbook.save("a.xlsx")
    (presentation := pptx.Presentation()).slides.add_slide(
        presentation.slide_layouts[0]
    ).shapes.title.text = "marker"
    presentation.save("a.pptx")
    (pdf := Canvas("a.pdf")).drawString(50, 50, "marker")
    pdf.save()
    (tmp_path / "a.txt").write_text("marker")
    tools = f"folders = [{json.dumps(str(tmp_path))}]\nrun_command = true\nfetch_url = true"
    fake.write_settings(home, extra_toml=f'[tools]\n{tools}\nprivate_hosts = ["127.0.0.1"]')
    page = "<html><body><article><p>The marker is in this page.</p></article></body></html>"
    with start_web_server(
        lambda http: http.send_body(page, headers={"content-type": "text/html"})
    ) as url:
        calls = [FakeCall("read_file", {"path": path.name}) for path in tmp_path.glob("a.*")]
        calls += [
            FakeCall("search_files", {"pattern": "mark.r"}),
            FakeCall("fetch_url", {"url": url}),
        ]
        calls += [
            FakeCall("run_command", {"command": "echo marker $LD_LIBRARY_PATH $QT_PLUGIN_PATH"})
        ]
        fake.queue_responses(calls, "```python\nprint('안녕')\n```")
        run_installed("ask", "--yes", "Look")
    results = fake.requests[-1].results
    assert [result for result in results if "marker" not in result or "_internal" in result] == []
    assert len(results) == 8
    chat = json.loads(run_installed("chats", "--search", "안녕", "--json"))["id"]
    assert "안녕" in run_installed("export", chat, "--format", "html")
    (tmp_path / "chat.json").write_text(run_installed("export", chat, "--format", "json"), "utf-8")
    run_installed("import", "chat.json")


def test_a_script_queries_attached_tables(home, fake, tmp_path):
    import duckdb
    import openpyxl

    workbook = openpyxl.Workbook()
    for row in [("id", "amount"), *((index, 0.1) for index in range(3000))]:
        workbook.active.append(row)
    workbook.save("a.xlsx")
    duckdb.sql("select 1.25 as amount").write_parquet("a.parquet")
    (tmp_path / "a.json").write_text('[{"amount": 2.5}]')
    (tmp_path / "a.csv").write_text("id;amount\n" + "1234567890;0,01\n" * 200_000)
    names = ["a.xlsx", "a.parquet", "a.json", "a.csv"]
    code = f"""for name in {names}:
    print(run_sql(sql=f"select sum(amount) total from '{{name}}'")[0]["total"])"""
    fake.write_settings(home)
    fake.queue_responses([FakeCall("run_python", {"code": code})], "Done.")
    run_installed("ask", *(f"--attach={name}" for name in names), "Total?")
    [result] = fake.requests[-1].results
    assert result.split()[:4] == ["300.0", "1.25", "2.50", "2000.00"]


def test_documents_with_a_chart_are_written_and_read_back(home, fake, tmp_path):
    directory = tmp_path / "work"
    directory.mkdir()
    (directory / "a.csv").write_bytes("région;total\nMarker café;1,5\n".encode("cp1252"))
    (directory / "a.rtf").write_text(r"{\rtf1 Marker\par}")
    (directory / "a.eml").write_text("Subject: A\nContent-Type: text/html\n\n<p>Marker</p>")
    chart = {"data": {"url": "a.csv"}, "mark": "bar", "encoding": {"y": {"field": "total"}}}
    markdown = (
        f"# Marker 요약\n```vega-lite\n{json.dumps(chart)}\n```\n```mermaid\ngraph LR\nA\n```"
    )
    names = ["b.docx", "b.xlsx", "b.pptx", "b.pdf"]
    fake.write_settings(home)
    fake.queue_responses(
        [FakeCall("write_file", {"path": name, "content": markdown}) for name in names],
        [FakeCall("read_file", {"path": name}) for name in [*names, "a.csv", "a.rtf", "a.eml"]],
        "Done.",
    )
    run_installed("ask", "--permission-mode=auto", f"--directory={directory}", "Write")
    results = fake.requests[-1].results
    assert [result[:7] for result in results[:4]] == ["Created"] * 4, results
    assert ["Marker" in result for result in results[4:]] == [True] * 7, results


@pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")
def test_a_sandboxed_command_runs_unasked_and_is_undone(home, fake, tmp_path):
    path = tmp_path / "work" / "a.txt"
    path.parent.mkdir()
    path.write_text("old\n")
    fake.write_settings(home, extra_toml="[tools]\nrun_command = true")
    fake.queue_responses([FakeCall("run_command", {"command": "echo new > a.txt"})], "Done.")
    run_installed("ask", "--permission-mode=auto", f"--directory={path.parent}", "Change it")
    assert path.read_text() == "new\n", fake.requests[-1].results
    chat_id = json.loads(run_installed("chats", "--json"))["id"]
    assert "-old\n+new" in run_installed("diff", chat_id)
    run_installed("undo", chat_id)
    assert path.read_text() == "old\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb and a Secret Service")
def test_the_window_answers_with_a_key_from_the_keychain(
    home, fake, secret_service, monkeypatch, loop
):
    connection = {k: v for k, v in fake.get_connection_options().items() if k != "key_env"}
    write_settings(home, "fake-model", {"work": connection})
    loop.run_until_complete(save_key(fake.key))
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    fake.queue_responses(MARKDOWN_SAMPLE)
    with start_virtual_display() as display:
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        with start_process([PROGRAM]) as app:

            def try_sending():
                find = ["search", "--onlyvisible", "--name", "Leanchat", "windowfocus"]
                subprocess.run(["xdotool", *find, "key", "H", "i", "Return", "sleep", "1"])
                return len(fake.requests) >= 3  # by when the first reply has been drawn

            wait_until_ready(try_sending, app)
    assert fake.rejections == []
    log = home / "logs" / "leanchat.log"
    assert not log.exists(), log.read_text()


async def save_key(key):
    engine = await Engine.open_engine(AppDirectories.from_environment())
    await engine.models.save_connection("work", engine.settings.value.connections["work"], key)
    await engine.close()
