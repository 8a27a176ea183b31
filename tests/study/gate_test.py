import csv
import re
from xml.etree import ElementTree

import pytest


@pytest.fixture
def rows(bench):
    bench.study(bench.small)
    return bench.rows()


def check(bench, rows, *arguments, status, study=None, encoding="utf-8", **dialect):
    with open(bench.folder / "baseline.csv", "w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return bench.study(study or bench.small, "--check", "baseline.csv", *arguments, status=status)


def scaled(rows, column, factor):
    """As if the first configuration had taken `factor` times as much before."""
    return [row | {column: float(row[column]) * factor} for row in rows[:3]] + rows[3:]


@pytest.mark.parametrize("figure", ["makespan_s", "energy_j"])
def test_only_a_growth_beyond_the_tolerance_fails(bench, rows, figure):
    check(bench, scaled(rows, figure, 1 / 1.019), "--tolerance", "2%", status=0)
    printed = check(bench, scaled(rows, figure, 1 / 1.021), "--tolerance", "2%", "--junit", "ci/junit.xml", status=1)
    (line,) = (line for line in printed.splitlines() if line.startswith("regressed"))
    assert all(part in line for part in ("scheduler=dmdas", "devices.gpu.memory=33554432", figure[:-2], "+2.1%"))
    suite = ElementTree.parse(bench.folder / "ci/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("4", "1")
    assert [failure.get("type") for failure in suite.iterfind("testcase/failure")] == ["regressed"]
    assert "improved" in check(bench, scaled(rows, figure, 2), status=0)


def test_what_went_missing_or_failed_is_named(bench, rows):
    def verdicts(status, **changes):
        printed = check(bench, rows, status=status, study=bench.small | changes)
        return [line for line in printed.splitlines() if line.startswith(("missing", "failed", "new", "regressed"))]

    dropped = verdicts(1, schedulers=["dmdas"])
    assert len(dropped) == 2 and all(line.startswith("missing") and "scheduler=ws" in line for line in dropped)
    assert "no longer runs seed 3" in verdicts(1, runs=2)[0]
    assert "energy is no longer known" in verdicts(1, set={"devices.cpu.idle_power": None})[0]
    assert [line.split()[0] for line in verdicts(1, timeout="1us", noise="2%")] == ["failed"] * 4
    assert [line.split()[0] for line in verdicts(0, schedulers=["dmdas", "ws", "eager"], runs=4)] == ["new"] * 2


def test_a_study_that_stops_early_leaves_no_passing_junit_file(bench):
    bench.study(bench.small, "--junit", "junit.xml")
    assert ElementTree.parse(bench.folder / "junit.xml").find("testsuite").get("failures") == "0"
    bench.study(bench.small | {"runs": 0}, "--junit", "junit.xml", status=2)
    assert ElementTree.parse(bench.folder / "junit.xml").find("testsuite").get("failures") == "1"


def test_a_baseline_may_have_been_through_a_spreadsheet(bench, rows):
    def resaved(row):
        changed = {
            "makespan_s": f"{float(row['makespan_s']):.14E}",
            "devices.gpu.memory": float(row["devices.gpu.memory"]),
        }
        return dict(reversed((row | changed | {"my notes": "two\nlines"}).items()))

    check(
        bench,
        [resaved(row) for row in reversed(rows)],
        "--tolerance",
        "0%",
        status=0,
        encoding="utf-8-sig",
        quoting=csv.QUOTE_ALL,
    )


@pytest.mark.parametrize(
    ("delimiter", "point", "case"), [(",", ".", str), (";", ",", str.upper), ("\t", ".", str.title)]
)
def test_a_baseline_gives_one_verdict_however_it_was_saved(bench, delimiter, point, case):
    study = bench.small | {"vary": {"runtime.prefetch_evicts": [True, False]}}
    bench.study(study)

    def resaved(rows):
        return [
            {
                case(key): str(cell).title() if key.endswith("evicts") else str(cell).replace(".", point)
                for key, cell in row.items()
            }
            for row in rows
        ]

    assert "ok: 0 of 4" in check(bench, resaved(bench.rows()), study=study, status=0, delimiter=delimiter)
    slower = resaved(scaled(bench.rows(), "makespan_s", 0.5))
    assert "regressed" in check(bench, slower, study=study, status=1, delimiter=delimiter)


def test_a_baseline_that_could_check_nothing_is_refused(bench, rows):
    assert "with commas" in check(bench, rows, status=2, delimiter="|")
    assert "UTF-8" in check(bench, rows, status=2, encoding="utf-16")
    assert "row 2: makespan_s" in check(bench, scaled(rows, "makespan_s", float("nan")), status=2)
    assert "row 14: it repeats" in check(bench, rows + rows[:1], status=2)
    assert "no finished run" in check(bench, [row | {"status": "failed"} for row in rows], status=2)
    assert "no column 'link_speedup'" in check(
        bench, rows, status=2, study=bench.small | {"vary": {"link_speedup": [1]}}
    )
    assert "no unit" in check(bench, rows, "--tolerance", "2", status=2)
    assert "own inputs" in bench.study(bench.small, "--check", "out/results.csv", status=2)
    assert "names that file too" in bench.study(bench.small, "--junit", "new/results.csv", out="new", status=2)
    assert "empty" in bench.study(bench.small, "--check", "", status=2)


def test_too_few_runs_ask_for_more_and_those_suffice(bench):
    def trial(speedup, status, runs):
        study = {
            "format": 1,
            "platforms": "mirage",
            "workloads": "cholesky:tiles=9",
            "schedulers": "dmda",
            "runs": runs,
        }
        bench.study(study, out="before")
        faster = study | {"set": {"devices.gpu.speedup": speedup, "devices.cpu.speedup": speedup}}
        return bench.study(faster, "--check=before/results.csv", "--junit=junit.xml", status=status)

    trial(1, 0, 3)
    runs = int(re.search(r"INCONCLUSIVE: it needs (\d+) runs", trial(1.003, 4, 3))[1])
    assert ElementTree.parse(bench.folder / "junit.xml").find("testsuite").get("errors") == "1"
    trial(1.003, 0, runs)
    assert "regressed" in trial(0.95, 1, runs)


def test_a_service_is_gated_on_latency(bench):
    study = {"format": 1, "platforms": "dgx-a100", "workloads": "resnet50:requests=50,interval=100ms,replicas=2"}
    study |= {"schedulers": "eager", "runs": 2}
    bench.study(study, out="before")
    printed = bench.study(study | {"set": {"devices.gpu.speedup": 0.4}}, "--check=before/results.csv", status=1)
    assert "mean latency went from" in printed and "makespan went from" not in printed


def test_a_baseline_need_not_name_the_one_runtime(bench, rows):
    older = [{name: cell for name, cell in row.items() if name != "runtime"} for row in rows]
    assert "ok: 0 of 4" in check(bench, older, status=0, study=bench.small | {"runtimes": "starpu"})
