"""The entry point of the `leanchat` command."""

import sys


def main() -> None:
    # Only one front end is imported, so that neither pays for the other's start-up time.
    if len(sys.argv) > 1:
        from leanchat.cli.main import main as run_front_end
    else:
        from leanchat.ui.app import main as run_front_end
    run_front_end()


if __name__ == "__main__":
    main()
