import os
import shutil
import subprocess
import sys

import pytest

from leanchat.system import processes
from leanchat.system.processes import build_child_environment, filter_environment, kill_process_tree

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def desktop_environment(monkeypatch, tmp_path):
    for name, value in {"HOME": tmp_path, "SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"}.items():
        monkeypatch.setenv(name, str(value))


async def test_launcher_and_its_interpreter_are_found_on_login_path(desktop_environment, tmp_path):
    write_script(tmp_path / "nvm" / "my-node", "#!/bin/sh\necho started\n")
    write_script(tmp_path / "nvm" / "my-npx", "#!/usr/bin/env my-node\n")
    (tmp_path / ".profile").write_text('printf "Welcome!"\nPATH="$HOME/nvm:$PATH"\n')
    assert shutil.which("my-npx") is None
    assert subprocess.check_output(["my-npx"], env=await build_child_environment()) == b"started\n"


async def test_path_is_unchanged_if_login_shell_hangs_or_is_missing(
    desktop_environment, tmp_path, monkeypatch
):
    monkeypatch.setattr(processes, "LOGIN_SHELL_TIMEOUT_S", 0.1)
    (tmp_path / ".profile").write_text("sleep 600\n")
    assert (await build_child_environment())["PATH"] == "/usr/bin:/bin"
    monkeypatch.setenv("SHELL", str(tmp_path / "gone"))
    assert (await build_child_environment())["PATH"] == "/usr/bin:/bin"


def test_child_environment_excludes_secrets(monkeypatch):
    secret_names = ["OPENAI_API_KEY", "work_key", "HF_TOKEN", "PGPASSWORD", "AWS_SECRET_ID", "MINE"]
    ordinary_names = [
        "KEYBOARD",
        "MONKEY",
        "TOKENIZERS_PARALLELISM",
        "GIT_CONFIG_KEY_0",
        "SSH_AUTH_SOCK",
    ]
    monkeypatch.setattr(os, "environ", dict.fromkeys(secret_names + ordinary_names, "x"))
    assert list(filter_environment(excluded_names=["mine"])) == ordinary_names


def test_kill_process_tree_includes_orphans_and_other_sessions():
    detached_script = "import os, time; os.setsid(); print(flush=True); time.sleep(600)"
    command = ["sh", "-c", '(sleep 600 &); "$0" -c "$1" & wait', sys.executable, detached_script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        kill_process_tree(process.pid)
        # The pipe closes only after every descendant has exited.
        assert process.communicate(timeout=60) == (b"", None)


@pytest.mark.parametrize("name", ["GITHUB_PAT", "DB_PASS", "MYSQL_PWD", "BORG_PASSPHRASE"])
def test_secret_with_abbreviated_name_is_not_inherited(monkeypatch, name):
    for variable in (name, "PWD", "OLDPWD", "GOPATH"):
        monkeypatch.setenv(variable, "x")
    assert {name, "PWD", "OLDPWD", "GOPATH"} - set(filter_environment()) == {name}
