"""Figures and tables, as LaTeX and a reader of PDFs see them."""

import re
import subprocess
import sys

import pytest

import dagcast

ODD_NAMES = [r"_50% of $x^2$ & {a}#1", r"[b]*c* \input{x} ~<|>"]


@pytest.fixture(autouse=True)
def drawing_python(bench, monkeypatch):
    bench.environment["DAGCAST_PYTHON"] = sys.executable
    monkeypatch.chdir(bench.folder)


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def files(bench):
    return {path.name: path.read_bytes() for path in (bench.folder / "out/paper").iterdir()}


def test_a_users_names_stay_text_on_a_compiled_page(bench):
    for name in ODD_NAMES:
        bench.write(name, {"format": 1, "tasks": [{"time": {"cpu": f"{len(name)}s"}}]})
    bench.study(bench.small | {"workloads": ODD_NAMES, "vary": {}, "name": "a\n\\stop", "figures": True})
    body = r"\includegraphics{out/paper/time} \input{out/paper/summary}"
    bench.write(
        "page.tex", r"\documentclass{article}\usepackage{graphicx,booktabs}\begin{document}" + body + r"\end{document}"
    )
    output_of("pdflatex", "-halt-on-error", "page.tex")
    text = re.sub(r"\s", "", output_of("pdftotext", "-raw", "page.pdf", "-"))
    # Once in the figure, and once for each scheduler in the table.
    assert text.count("50%of$x") == text.count(r"[b]*c*\input{x}") == 3
    assert "Type 3" not in output_of("pdffonts", "out/paper/time.pdf")
    assert re.search(r"Page size: +239\.76 x", output_of("pdfinfo", "out/paper/time.pdf"))
    rows = files(bench)["summary.md"].decode().splitlines()[:6]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {5}


def test_figures_are_repeatable_and_never_older_than_the_tables(bench):
    bench.study(bench.small, "--figures")
    first = files(bench)
    bench.study(bench.small)
    assert files(bench) == first
    bench.write("out/paper/mine.pdf", "").write_bytes(first["time.pdf"])
    bench.study(bench.small | {"vary": bench.small["vary"] | {"link_speedup": [1]}, "seed": 9})
    assert files(bench)["time.pdf"] != first["time.pdf"]
    bench.study(bench.small | {"vary": bench.small["vary"] | {"link_speedup": [1, 2]}})
    assert {name for name in files(bench) if re.match("(time|mine).*pdf", name)} == {
        "time-link-speedup-1.pdf",
        "time-link-speedup-2.pdf",
        "time-and-energy.pdf",
        "mine.pdf",
    }


def test_an_edited_table_is_kept(bench):
    bench.study(bench.small)
    bench.write("out/paper/time.tex", "mine")
    assert "--force" in bench.study(bench.small, status=2)
    assert files(bench)["time.tex"] == b"mine"


def test_without_matplotlib_the_results_are_still_written(bench):
    bench.environment["DAGCAST_PYTHON"] = "/bin/false"
    assert "a Python with matplotlib" in bench.study(bench.small, "--figures", status=2)
    assert len(bench.rows()) == 12


def test_python_hands_back_a_figure_of_the_means_that_reads_in_grey(bench):
    study = dagcast.study(bench.small | {"schedulers": ["dmdas", "ws", "darts"], "runs": 8})
    (axes,) = study.figure("time").axes
    lines = [line for line in axes.lines if line.get_marker() not in ("None", "", "_")]
    assert len({line.get_marker() for line in lines}) == len({line.get_linestyle() for line in lines}) == 3
    assert axes.get_ylabel() == "time (ms)"
    for line, (_, rows) in zip(lines, study.summary.groupby("scheduler", sort=False), strict=True):
        assert list(line.get_ydata()) == pytest.approx(list(1000 * rows["makespan_s"]))
    cells = [row.split(" | ") for row in study.markdown("time").splitlines()[2:4]]
    for setting, row, (_, own) in zip(study.settings, cells, study.summary.groupby("devices.gpu.memory"), strict=True):
        assert [float(cell.strip("*| ")) for cell in row[1:]] == pytest.approx(list(1000 * own["makespan_s"]), abs=0.06)
        assert ["*" in cell for cell in row[1:]] == list(own["scheduler"] == setting.makespan_verdict.winner)
    with pytest.raises(dagcast.InputError, match="there are: time, energy"):
        study.figure("speed")


def test_every_result_displays_in_a_notebook():
    graph = dagcast.Graph("<b>mine")
    graph.add_task("only", time={"cpu": "2s", "gpu": "1s"})
    fields = {"platforms": ["mirage"], "workloads": [graph], "schedulers": ["dmda", "ws"], "runs": 3}
    comparison = dagcast.compare("mirage", graph, ["dmda", "ws"], runs=3, robust=True)
    found = dagcast.search(fields | {"vary": {"devices.gpu.count": [0, 1]}, "search": {"minimize": "time"}})
    assert found.best.settings["devices.gpu.count"] == "1"
    assert found.best.figures["time_s"] == pytest.approx(1, rel=0.05)
    assert comparison.robustness.trials
    for result in (dagcast.run("mirage", graph, "dmda"), comparison):
        assert "&lt;b&gt;mine" in result._repr_html_()
    for result in (comparison, dagcast.study(fields), found):
        assert "<th" in result._repr_html_()
        assert "data:image/svg+xml" in result._repr_html_()
