"""No output is left half written."""

import os
import resource
import signal
import stat

import pytest

RUN = ["run", "--scheduler=eager", "--platform=taurus"]
WRITERS = [
    [*RUN, "--workload=cholesky:tiles=40", "--trace=kept"],
    [*RUN, "--workload=cholesky:tiles=12", "--report=kept"],
    ["compare", *RUN[1:], "--workload=cholesky:tiles=4", "--report=kept"],
    ["export", "--workload=cholesky:tiles=50", "--out=kept"],
]


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_leaves_the_old_file(bench, command):
    kept = bench.write("kept", "old")
    kept.chmod(0o600)
    message = bench.run(
        *command, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
    )
    assert "kept: cannot write" in message
    assert (kept.read_text(), os.listdir(bench.folder)) == ("old", ["kept"])
    bench.run(*command)
    assert (kept.stat().st_size > 10**6, stat.S_IMODE(kept.stat().st_mode)) == (True, 0o600)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_while_writing_leaves_the_old_file(bench, sent):
    kept = bench.write("kept", "old")
    process = bench.start("export", "--workload=cholesky:tiles=120", "--out=kept")

    def has_written():
        with open(f"/proc/{process.pid}/io") as counters:
            return int(dict(line.split(": ") for line in counters)["wchar"]) > 100_000

    bench.wait_until(has_written)
    process.send_signal(sent)
    assert process.wait() == -sent
    assert (kept.read_text(), os.listdir(bench.folder)) == ("old", ["kept"])
