"""The `puz` command."""

import signal
import sys

from ._native import run_command_line


def main() -> int:
    """Run the command with this process's arguments, and return its exit status."""
    # Python's own handler would hold Ctrl-C back until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command_line(["puz", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
