"""Our reading of DOT, against Graphviz's own."""

import json
import random
import subprocess

import pytest

# Writes what Graphviz understood, in the plainest DOT.
FLATTEN = r"""
BEG_G { node_t n; edge_t e; printf("digraph {\n");
  for (n = fstnode($G); n; n = nxtnode(n)) printf("%s [size=\"%s\"]\n", canon(n.name), n.size);
  for (n = fstnode($G); n; n = nxtnode(n)) for (e = fstout(n); e; e = nxtout(e))
    printf("%s -> %s [size=\"%s\"]\n", canon(n.name), canon(e.head.name), e.size);
  printf("}\n"); }
"""


class Writer:
    """Random DOT with no cycle: edges go from one layer of nodes to a later one."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self, layer):
        index = self.random.randrange(3)
        plain = f"n{layer}_{index}"
        spelt = self.pick(plain, f'"{plain}"', f'"n{layer}" + "_{index}"', f'"n{layer}\\\n_{index}"')
        return self.pick(spelt, spelt, f"-{layer}.{index}", f'"é \\"{layer}\\" -> {{"') + self.pick(
            "", "", ":p", ":p:n"
        )

    def attributes(self):
        size = self.random.randrange(1, 99)
        sized = self.pick(f"size={size}", f'size="{size}e3"', f'"size" = {size}.5', 'size=""')
        other = self.pick("", "label=<a <b>]</b>>", 'label="a\\\\"', "color=red;", "key=0", "key=1")
        return self.pick(f"[{sized}]", f"[{other} {sized},]", f"[{sized}][{other}]")

    def side(self, layer, depth=0):
        if depth == 2 or self.random.random() < 0.6:
            return ", ".join(self.name(layer) for _ in range(self.pick(1, 1, 2)))
        parts = [self.pick(self.side(layer, depth + 1), f"node {self.attributes()}") for _ in range(3)]
        return self.pick("", "subgraph ", f"SubGraph s{layer} ") + "{" + "; ".join(parts) + "}"

    def statement(self, depth):
        layers = sorted(self.random.sample(range(5), self.pick(2, 3)))
        choices = [
            " -> ".join(map(self.side, layers)) + self.pick("", self.attributes()),
            f"{self.name(layers[0])} {self.attributes()}",
            f"{self.pick('node', 'EDGE', 'graph')} {self.attributes()}",
            self.pick("size = 7", "/* a -> b */ k=v", "// x -> y\nk=v", "\n# 1 line\nk=v"),
        ]
        return self.pick(*choices, choices[0], *([self.body(depth + 1)] if depth < 2 else []))

    def body(self, depth):
        return "{" + self.pick(";", "\n").join(self.statement(depth) for _ in range(5)) + "\n}"

    def graph(self):
        opening = self.pick("digraph", "strict digraph g", 'DiGraph "a b"')
        return opening + " { first [size=1]; first -> second [size=1];" + self.body(0)[1:]


def imported(bench, name):
    bench.run("import", name, "--out=out.json", "--force")
    return json.loads((bench.folder / "out.json").read_text()) | {"seal": None}


@pytest.mark.parametrize("seed", range(60))
def test_a_graph_means_what_graphviz_takes_it_to_mean(bench, seed):
    written = bench.write("written.dot", Writer(seed).graph())
    flat = subprocess.run(["gvpr", FLATTEN, written], capture_output=True, text=True, check=True).stdout
    assert "first -> second" in flat
    bench.write("flat.dot", flat)
    ours, theirs = imported(bench, "written.dot"), imported(bench, "flat.dot")
    assert (ours["tasks"], ours["data"]) == (theirs["tasks"], theirs["data"])


def test_a_strict_graph_ignores_an_edge_with_another_key(bench):
    bench.write("g.dot", "strict digraph { node [size=1]; a -> b [key=0, size=7]; a -> b [key=1, size=300] }")
    assert "1 edges with 7 bytes" in bench.run("import", "g.dot", "--out=out.json")


def test_an_export_survives_a_pass_through_graphviz(bench):
    bench.run("export", "--workload=lu:tiles=5", "--out=e.dot")
    subprocess.run(["dot", "-Tcanon", "e.dot", "-o", "moved.dot"], cwd=bench.folder, check=True)
    assert imported(bench, "moved.dot")["tasks"] == imported(bench, "e.dot")["tasks"]


def test_tasks_keep_the_order_in_which_the_file_first_names_them(bench):
    bench.write("g.dot", "digraph { node [size=1]; z; {m a}; y -> b; c; z }")
    assert [task["name"] for task in imported(bench, "g.dot")["tasks"]] == list("zmaybc")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_comment_ends_with_any_kind_of_line(bench, line_end):
    bench.write("g.dot", line_end.join(["// two tasks", "digraph { a [size=1] # the first", "b }"]))
    assert len(imported(bench, "g.dot")["tasks"]) == 2


@pytest.mark.parametrize("size", ["2e9", "2E+9", "20000000000e-1", '"2e9"'])
def test_a_size_with_an_exponent_needs_no_quotes(bench, size):
    bench.write("g.dot", f"digraph {{ a [size={size}] }}")
    platform = {"devices": {"cpu": {"kind": "cpu", "peak": "1GFLOP/s", "compute_efficiency": "100%"}}}
    assert bench.case(platform, "g.dot")["makespan_s"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("digraph {\na [size=1]\na -> 2nd }", "line 3: Graphviz reads '2nd' as several names"),
        ("digraph { node [size=1] task-1 -> task-2 }", "Graphviz reads 'task-1' as several names"),
        ("digraph { node [size=1] a -> step.1 }", "Graphviz reads 'step.1' as several names"),
        ("digraph { node [size=1] a -> 1-2 }", "Graphviz reads '1-2' as several names"),
        ('digraph {\na [size="1]\n}', "line 2: not valid DOT: this quote is never closed"),
        ("digraph {\n/* a [size=1] }", "line 2: not valid DOT: this comment is never closed"),
        ("digraph { a [size 1] }", "expected '=', but found '1'"),
        ("digraph { a [size=1] a -- b }", "write '->'"),
        ("digraph { a [size=1] } }", "expected the end of the file"),
        ("digraph { a [size=1]", "found the end of the file"),
        (
            "digraph { node [size=1] {"
            + " ".join(map(str, range(5000)))
            + "} -> {"
            + " ".join(map(str, range(5000)))
            + "}}",
            "limit",
        ),
    ],
    ids=range(11),
)
def test_a_fault_is_named_with_its_line(bench, text, cause):
    assert cause in bench.refusal(bench.write("g.dot", text))
