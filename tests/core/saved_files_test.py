"""A platform, a graph and a study as people really save them."""

import gzip
import json
import re
from pathlib import Path

import pytest
import yaml

CLEAN = Path(__file__).resolve().parents[1] / "formats" / "1"
NAMES = ["platform.yaml", "graph.yaml", "study.yaml"]


def respelt(pattern, replacement):
    return lambda text: re.sub(pattern, replacement, text, flags=re.MULTILINE).encode()


FORMS = {
    "CRLF": respelt("\n", "\r\n"),
    "CR": respelt("\n", "\r"),
    "mixed line ends": respelt("\n(?=  )", " # note\r"),
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Notepad's Unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "a comment in Latin-1": lambda text: ("# café\n" + text).encode("latin-1"),
    "no final newline": lambda text: text.rstrip().encode(),
    "trailing blanks": respelt("$", " \t"),
    "document marks": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
    "indented whole": respelt("^", "    "),
    "spaces before units": respelt(r"(\d)([GM]B|m?s\b|W)", r"\1 \2"),
    "no-break spaces before units": respelt(r"(\d)([GM]B|m?s\b|W)", "\\1\u00a0\\2"),
    "other units": lambda text: text.replace("1ms", "1000µs")
    .replace("1GB", "1e9 B")
    .replace("500MB", "500mb")
    .encode(),
    "JSON": lambda text: json.dumps(yaml.safe_load(text) | {"name": "😀 \\ud83d"}, indent="\t").encode(),
    "dumped by PyYAML": lambda text: yaml.safe_dump(yaml.safe_load(text)).encode(),
    "gzipped": lambda text: gzip.compress(text.encode()),
}


def save(bench, changed, form):
    for name in NAMES:
        text = (CLEAN / name).read_text()
        (bench.folder / name).write_bytes(form(text) if name in changed else text.encode())


@pytest.mark.parametrize("form", FORMS)
def test_the_form_does_not_matter(bench, form):
    save(bench, NAMES, FORMS[form])
    bench.run("study", "study.yaml", "--out=out")
    assert [float(row["makespan_s"]) for row in bench.rows()] == pytest.approx([4.502, 3.752])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (respelt("^  ", "\u00a0\u00a0"), "no-break space"),
        (respelt(": ", ":\u00a0"), "no-break space"),
        (respelt("^  ", "\t"), "tab"),
        (lambda text: f"```yaml\n{text}```\n".encode(), "Markdown"),
        (respelt("^format: 1", "format: 1\nformat: 1"), "'format' is given twice"),
        (respelt("1GB", "1Gb"), "ambiguous"),
        (respelt("1GB", "1"), "ambiguous"),
    ],
)
def test_a_doubtful_form_is_refused_with_its_cause(bench, name, form, cause):
    save(bench, [name], form)
    if name == "platform.yaml":
        # The study's own bandwidths would replace the file's.
        message = bench.run("run", "--platform", name, "--workload=graph.yaml", "--scheduler=eager", status=2)
    else:
        message = bench.run("study", "study.yaml", "--out=out", status=2)
    assert re.search(f"{name}:.*({cause})", message), message


def json_graph(tasks):
    return json.dumps({"format": 1, "tasks": [{"name": f"t{n}", "time": {"cpu": "1s"}} for n in range(tasks)]})


@pytest.mark.parametrize("tasks", [3, 30_000])
@pytest.mark.parametrize("ending", ["]}", ",]}", "]}\n# a remark\n"])
def test_json_may_take_yamls_liberties_at_any_size(bench, tasks, ending):
    bench.write("g.json", json_graph(tasks)[:-2] + ending)
    assert bench.simulate("g.json", "--platform=taurus", "--set=devices.cpu.count=1")["makespan_s"] == tasks


@pytest.mark.parametrize("tasks", [3, 30_000])
@pytest.mark.parametrize(("ending", "cause"), [("", "cut short"), (' {"a": 1}]}', 'just before \'{"a": 1}')])
def test_broken_json_is_refused_with_its_cause(bench, tasks, ending, cause):
    bench.write("g.json", json_graph(tasks)[:-2] + ending)
    assert cause in bench.run("run", "--workload=g.json", "--platform=taurus", "--scheduler=eager", status=2)


def test_a_graphs_sections_may_come_in_any_order_and_share_anchors(bench):
    bench.write(
        "g.yaml",
        """tasks: &all
  - &first {name: "x(1,2)", read: a, time: {cpu: 1s}, after: last}
  - {<<: *first, name: last, read: b, after: []}
data: {a: &small {size: 1MB}, <<: {a: {size: 9MB}, b: *small}}
format: 1
""",
    )
    result = bench.simulate("g.yaml", "--platform=taurus")
    assert (result["makespan_s"], result["memories"][0]["peak_bytes"]) == (2, 2_000_000)
