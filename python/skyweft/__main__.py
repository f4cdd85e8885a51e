"""`python -m skyweft`, and the `skyweft` that pip puts on the PATH."""

import os
import signal
import sys

from ._library import COMMAND


def main() -> None:
    """Becomes the command, so that signals and the exit status are its own."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.execv(COMMAND, ["skyweft", *sys.argv[1:]])


if __name__ == "__main__":
    main()
