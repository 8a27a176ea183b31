"""The program, with Python classes among its policies: python -m dagcast._host POLICIES PRINTED ARGUMENT..."""

import os
import pickle
import signal
import sys
from pathlib import Path

from dagcast import _native

BAD_INPUT = 2


def main() -> None:
    policies, printed, *arguments = sys.argv[1:]
    # Python's own handler would wait for the next call of a policy.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The result has standard output to itself. Forked runs append to this file too.
    sys.stdout = sys.stderr = open(printed, "a", buffering=1, encoding="utf-8", errors="replace")  # noqa: SIM115
    try:
        recursion_limit, classes = pickle.loads(Path(policies).read_bytes())
        sys.setrecursionlimit(recursion_limit)
        _native.add_policies(*classes)
    except Exception as error:
        os.write(2, f"dagcast: error: {error}\n".encode())
        os._exit(BAD_INPUT)
    status = _native.run_command_line(arguments)
    sys.stdout.flush()
    # The registry holds Python objects, and would free them after the interpreter has gone.
    os._exit(status)


if __name__ == "__main__":
    main()
