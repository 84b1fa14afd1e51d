"""Runs the fake provider with demo replies: `python -m tests.support.fake_provider`."""

import argparse
import contextlib
import threading
from pathlib import Path

from tests.support.fake_provider.demo import HELP, create_demo_response
from tests.support.fake_provider.provider import APIS, KEY_VARIABLE, FakeProvider


def main() -> None:
    parser = argparse.ArgumentParser(epilog=HELP, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--api", choices=APIS, action="append", help="default: compatible")
    parser.add_argument("--home", type=Path, help="write (or replace) settings.toml here")
    parser.add_argument("--directory", type=Path, help="grant this directory in those settings")
    parser.add_argument("--trigger", type=int, default=100_000)
    parser.add_argument("--window", type=int, default=200_000)
    arguments = parser.parse_args()
    apis = arguments.api or ["compatible"]
    with FakeProvider(arguments.port, key=None, window_tokens=arguments.window) as fake:
        fake.default_response = create_demo_response
        fake.title = lambda received: " ".join(received.prompt.split()[-5:])
        if arguments.home:
            directories = [str(arguments.directory.resolve())] if arguments.directory else []
            arguments.home.mkdir(parents=True, exist_ok=True)
            extra_toml = (
                f"[context]\ntrigger = {arguments.trigger}\n"
                f"[tools]\nfolders = {directories}\nrun_command = true"
            )
            fake.write_settings(arguments.home, *apis, extra_toml=extra_toml)
        for api in apis:
            print(f"{api}: {fake.get_base_url(api)}")
        print(f"Except for compatible, set {KEY_VARIABLE} to any value.\n{HELP}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()


main()
