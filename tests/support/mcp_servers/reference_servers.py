"""The MCP project's own servers, installed once from npm and PyPI."""

import contextlib
import os
import subprocess

from tests.support.installers import install_node_packages, install_python_programs

# server-everything listens on all interfaces and does not print its assigned port.
LOOPBACK_PRELOAD_SCRIPT = """
const { Server } = require("net");
const listen = Server.prototype.listen;
Server.prototype.listen = function (_, done) {
  this.on("listening", () => console.log(`port ${this.address().port}`));
  return listen.call(this, 0, "127.0.0.1", done);
};
"""


def create_node_server_config(name, *args):
    package = install_node_packages("mcp-npm") / f"@modelcontextprotocol/server-{name}"
    return {"command": "node", "args": [str(package / "dist/index.js"), *args]}


def create_python_server_config(name, *args):
    program = install_python_programs("mcp-pypi") / f"mcp-server-{name}"
    return {"command": str(program), "args": list(args)}


@contextlib.contextmanager
def start_everything_server(mode, temporary_directory):
    """`mode` is streamableHttp or sse. Yields the origin."""
    preload = temporary_directory / "on-loopback.cjs"
    preload.write_text(LOOPBACK_PRELOAD_SCRIPT)
    command = ["node", "-r", str(preload), *create_node_server_config("everything", mode)["args"]]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env={"PATH": os.environ["PATH"]},
    ) as process:
        try:
            port = next(line.split()[1] for line in process.stdout if line.startswith("port "))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
