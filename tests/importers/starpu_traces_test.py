"""StarPU's task records and Paje traces."""

import gzip

import pytest

COLUMNS = ["Name", "JobId", "DependsOn", "WorkerId", "MemoryNode", "SubmitTime", "StartTime", "EndTime", "MPIRank"]
# Job 3 waits for job 1 through an entry that never ran, and job 4 is submitted late.
JOBS = [
    ["a", 1, "", 0, 0, 100, 100, 110],
    ["", 2, "1", "", "", "", "", ""],
    ["b", 3, "2", 1, 0, 101, 110, 130],
    ["c", 4, "", 0, 0, 140, 140, 145],
]


def as_records(rows):
    return "".join(
        "".join(f"{key}: {value}\n" for key, value in zip(COLUMNS, row, strict=True) if value != "") + "\n"
        for row in rows
    )


def as_csv(rows):
    return "".join(",".join(map(str, row)) + "\r\n" for row in [COLUMNS, *rows])


@pytest.mark.parametrize("spell", [as_records, as_csv])
@pytest.mark.parametrize("ranks", [[-1], [0, 1]])
def test_a_starpu_trace_honours_submission_unless_told_not_to(bench, spell, ranks):
    (bench.folder / "t.gz").write_bytes(gzip.compress(spell([[*job, rank] for rank in ranks for job in JOBS]).encode()))
    result = bench.simulate("t.gz")
    assert (result["tasks"], len(result["workers"])) == (3 * len(ranks), 2 * len(ranks))
    assert (result["makespan_s"], result["recorded_s"]) == pytest.approx((0.045, 0.045))
    assert bench.simulate("t.gz:submission=false")["makespan_s"] == pytest.approx(0.030)
    assert "cut short" in bench.refusal(bench.write("cut", spell([[*job, 0] for job in JOBS])[:-30]))


def test_a_trace_may_count_from_any_date_but_must_be_in_order(bench):
    early = bench.write("t.rec", as_records([["a", 1, "", 0, 0, -50, -40, -30, -1]]))
    assert bench.simulate(early)["recorded_s"] == pytest.approx(0.02)
    late = bench.write("t.rec", as_records([["a", 1, "", 0, 0, 140, 110, 130, -1]]))
    assert "job 1 ends before it is submitted" in bench.refusal(late)


def test_the_real_starpu_waits_for_submission_too(bench):
    bench.need_engine("starpu")
    bench.write("t.rec", as_records([[*job, -1] for job in JOBS]))
    assert bench.simulate("t.rec", "--engine=starpu")["makespan_s"] == pytest.approx(0.045, rel=0.01)


def test_the_qr_trace_replays_to_its_recorded_time(bench, samples):
    result = bench.simulate(samples / "starvz-qr/rec.tasks.csv.gz", scheduler="prio")
    assert (result["tasks"], result["recorded_s"]) == (4839, pytest.approx(15.7785, abs=2e-4))
    assert result["makespan_s"] == pytest.approx(15.7785, rel=0.03)


# 240 convolutions of 13.889 ms, by the trace's own description.
def test_a_paje_trace_calibrates(bench, samples):
    bench.write("g.yaml", {"format": 1, "tasks": [{"kernel": "convolution_2d", "shape": f"3100568x{0x03A32DB2}"}]})
    result = bench.simulate("g.yaml", "--platform", samples / "dahl/everything-parallelized.trace.gz")
    assert (len(result["workers"]), result["makespan_s"]) == (28, pytest.approx(13.889e-3, rel=1e-3))


def record(job, worker, start, end, more=""):
    dates = f"StartTime: {start}\nEndTime: {end}\n"
    return f"Name: k\nJobId: {job}\nWorkerId: {worker}\nMemoryNode: 0\n{dates}MPIRank: -1\n{more}"


@pytest.mark.parametrize(("mode", "turns"), [("RWC", 4), ("R", 2)])
def test_tasks_that_commute_on_a_handle_take_turns(bench, mode, turns):
    more = f"Handles: 7f00\nModes: {mode}\n\n"
    trace = bench.write("t.rec", "".join(record(job, job % 2, 30 * job, 30 * job + 30, more) for job in range(4)))
    result = bench.simulate(trace)
    assert result["makespan_s"] == pytest.approx(0.03 * turns)
    assert ("50% shorter than the recorded run" in " ".join(result["warnings"])) == (turns == 2)


def test_a_record_may_end_with_its_end_dependencies(bench):
    first = record(1, 0, 0, 10, "EndDependencies: 2 \n")
    trace = first + record(2, 1, 0, 50, "\n") + record(3, 0, 50, 55, "DependsOn: 1\n\n")
    result = bench.simulate(bench.write("t.rec", trace))
    assert (result["tasks"], result["makespan_s"]) == (3, pytest.approx(0.055))
