"""The Python twin of plugin/locality.cpp. Run as a script, it compares that scheduler with two built-in ones."""

from itertools import islice

import dagcast


class Locality(dagcast.Scheduler):
    """Of the first `window` ready tasks that a worker can run, it takes the one that lacks the fewest bytes."""

    def __init__(self, runtime: dagcast.Runtime, window: int = 20) -> None:
        super().__init__(runtime)
        self.window = window
        self.ready: list[int] = []

    def push(self, task: int, releaser: int | None) -> None:
        self.ready.append(task)
        for worker in self.runtime.workers():
            self.runtime.wake(worker)

    def pop(self, worker: int) -> int | None:
        runnable = (task for task in self.ready if self.runtime.can_run(task, worker))
        best = min(islice(runnable, self.window), key=lambda task: self.cost(task, worker), default=None)
        if best is not None:
            self.ready.remove(best)
        return best

    def cost(self, task: int, worker: int) -> tuple[int, int]:
        runtime, node = self.runtime, self.runtime.node_of(worker)
        missing = [access.data for access in runtime.accesses(task) if not runtime.status(access.data, node).valid]
        return sum(map(runtime.size_bytes, missing)), -runtime.priority(task)


if __name__ == "__main__":
    tight = {"devices.cpu.count": 0, "devices.gpu.memory": "256MiB"}
    comparison = dagcast.compare("mirage", "cholesky:tiles=16", [Locality, "eager", "dmdas"], overrides=tight)
    print(comparison.summary[["scheduler", "makespan_s", "transferred_bytes"]])
    print(comparison.makespan_verdict.text)
