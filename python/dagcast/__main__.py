"""The command `dagcast`, where pip has installed it."""

import os
import signal
import sys

from dagcast._program import PROGRAM


def main() -> None:
    # Python ignores it, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Calibration then finds the PyTorch that is installed beside the package.
    os.environ.setdefault("DAGCAST_PYTHON", sys.executable)
    os.execv(PROGRAM, ["dagcast", *sys.argv[1:]])


if __name__ == "__main__":
    main()
