"""What a policy may ask of its engine.

Tasks, data, workers and memories ("nodes") are integers from 0; node 0 is host RAM. Tasks and data may appear during a
run. Times and energies are means: a policy never sees the noise.
"""

from typing import Literal, Protocol


class Access(Protocol):
    data: int
    mode: Literal["read", "write", "update", "accumulate", "reduce"]
    needs_value: bool  # whether the datum's value must be brought to the worker


class CopyStatus(Protocol):
    valid: bool  # the current value is there
    allocated: bool  # it has a buffer there, perhaps with a stale value
    loading: bool  # a transfer to it has started
    requested: bool  # a transfer to it is queued or has started


class Shortage(Protocol):
    """A buffer that does not fit."""

    node: int
    wanted_bytes: int
    chosen_bytes: int  # of the victims chosen for it so far
    is_prefetch: bool  # false when a popped task waits


class RuntimeView(Protocol):
    def now_s(self) -> float: ...
    def seed(self) -> int:
        """From the run's seed, for a generator of the policy's own."""

    def task_count(self) -> int:
        """So far. As a policy starts, those are the workload's tasks, in submission order.

        On a cluster they are the node's, with its messages. Those, and tasks with an accelerator's rank, are
        `cancelled` before the first push.
        """

    def data_count(self) -> int: ...
    def task_name(self, task: int) -> str: ...
    def priority(self, task: int) -> int:
        """Larger is more urgent."""

    def accesses(self, task: int) -> list[Access]: ...
    def successors(self, task: int) -> list[int]:
        """The workload's tasks that wait for it. A task that the run has added has none."""

    def can_run(self, task: int, worker: int) -> bool:
        """Whether the worker has a cost for the task and room for its data."""

    def implementation_count(self, task: int, worker: int) -> int: ...
    def duration_s(self, task: int, worker: int, implementation: int = 0) -> float:
        """For a worker that can run it. Implementation 0 is the quickest."""

    def energy_j(self, task: int, worker: int, implementation: int = 0) -> float | None:
        """What the task adds to the worker's idle draw; None if its power is unknown."""

    def worker_name(self, worker: int) -> str: ...
    def worker_kind(self, worker: int) -> Literal["cpu", "gpu", "fpga", "accelerator"]: ...
    def node_of(self, worker: int) -> int: ...
    def size_bytes(self, data: int) -> int: ...
    def status(self, data: int, node: int) -> CopyStatus: ...
    def transfer_s(self, data: int, node: int) -> float:
        """From the nearest valid copy, ignoring queues. 0 if the datum is there or is already requested there."""

    def free_bytes(self, node: int) -> int:
        """Close to 2**64 where the memory has no limit."""


class Runtime(RuntimeView, Protocol):
    """What a scheduler may also do."""

    def workers(self) -> list[int]:
        """Those that this scheduler feeds, accelerators first."""

    def random(self) -> float:
        """In [0, 1), from the run's seed. A C++ policy draws the same numbers."""

    def wake(self, worker: int) -> None:
        """Makes the worker pop again. One whose pop gave None sleeps until then, or until its task ends."""

    def prefetch(self, task: int, worker: int) -> None:
        """Starts bringing a pushed task's data to the worker."""

    def plan(self, task: int, worker: int, order: int) -> None:
        """Tells the eviction policy where the task is to run; a smaller order runs sooner."""

    def unplan(self, task: int) -> None: ...


class Memory(Protocol):
    """What an eviction policy may ask."""

    @property
    def runtime(self) -> RuntimeView: ...
    def is_only_copy(self, data: int, node: int) -> bool:
        """Whether evicting the copy takes a write-back."""

    def origin(self, data: int) -> int:
        """For a private copy in a reduction, the datum that it will be merged into; otherwise the datum itself."""
