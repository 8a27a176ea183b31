"""The report in headless Chromium, with no network. DAGCAST_SCREENSHOTS names a folder to keep pictures of it in."""

import json
import os
from xml.etree import ElementTree

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

HOSTILE = ["</script><script>window.hit=1</script>", "<img src=x onerror=window.hit=1>", '<b>a,"b"&amp;', "=1+1"]
TIMELINES = "[...document.querySelectorAll('#timelines > figure > .js-plotly-plot')]"


class Page:
    def __init__(self, driver, bench):
        self.driver = driver
        self.bench = bench

    def open(self, name):
        self.driver.execute_cdp_cmd(
            "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.bench.folder)}
        )
        self.driver.get((self.bench.folder / name).as_uri())
        self.bench.wait_until(lambda: self.assert_quiet() or self.get("document.body.dataset.drawn"))

    def assert_quiet(self):
        assert [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"] == []

    def get(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def text(self, selector):
        return self.get(f"document.querySelector('{selector}').textContent")

    def traces(self, plot):
        return {trace.get("name"): trace for trace in json.loads(self.get(f"JSON.stringify({plot}.data)"))}

    def drag_across(self, low, high):
        """Over that part of the first timeline's width."""
        area = self.driver.find_element("css selector", "#timelines .nsewdrag")
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", area)
        width = area.rect["width"]
        mouse = webdriver.ActionChains(self.driver).move_to_element(area).move_by_offset(int((low - 0.5) * width), 0)
        mouse.click_and_hold().move_by_offset(int((high - low) * width), 0).release().perform()
        return area

    def ranges(self):
        return self.get(f"{TIMELINES}.map(plot => plot.layout.xaxis.range)")


@pytest.fixture(scope="module")
def driver():
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--window-size=1250,1000",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--disable-background-networking",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        yield browser


@pytest.fixture
def page(driver, bench, request):
    opened = Page(driver, bench)
    yield opened
    opened.assert_quiet()
    if folder := os.environ.get("DAGCAST_SCREENSHOTS"):
        driver.set_window_size(1250, opened.get("document.body.scrollHeight") + 200)
        driver.save_screenshot(f"{folder}/{request.node.name}.png")
        driver.set_window_size(1250, 1000)


def test_a_studys_report_shows_its_figures_and_follows_the_choice(bench, page):
    bench.study(bench.small | {"runs": 8})
    page.open("out/report.html")
    assert "dmdas is the fastest in 2 of 2 settings" in page.text("#verdict")
    assert "estimated power" in page.text("#caveats")
    summary = bench.rows("out/summary.csv")
    sweep = page.traces("document.querySelector('#sweeps .js-plotly-plot')")
    assert sweep["ws"]["x"] == [2**25, 2**30]
    assert sweep["ws"]["y"] == [float(row["makespan_s"]) for row in summary[1::2]]
    assert sweep["lower bound"]["y"] == [float(row["lower_bound_s"]) for row in summary[::2]]
    front = page.traces("document.querySelector('#pareto .js-plotly-plot')")["Pareto front"]
    assert set(front["y"]) == {float(row["energy_j"]) for row in summary if row["on_pareto_front"] == "true"}
    for level, rows in enumerate([summary[:2], summary[2:]]):
        page.driver.find_elements("css selector", "#choice option")[level].click()
        bars = page.traces("document.querySelector('#outcome .js-plotly-plot')")[None]
        assert bars["x"] == [float(row["makespan_s"]) for row in rows]
        assert bars["error_x"]["array"] == pytest.approx(
            [float(row["makespan_high_s"]) - float(row["makespan_s"]) for row in rows]
        )


def test_a_training_report_explains_and_its_panels_agree(bench, page):
    scenario = [
        "--platform=h100",
        "--workload=gpt2:layers=4",
        "--set=devices.gpu.memory=3GiB",
        "--set=devices.cpu.count=0",
    ]
    flags = ["--scheduler=lws", "--scheduler=foresight", "--runs=2", "--robust", "--report=r.html", "--json"]
    comparison = json.loads(bench.run("compare", *scenario, *flags))
    page.open("r.html")
    assert comparison["explanation"]["gaps"][0]["text"] in page.text("#explanation")
    assert comparison["robustness"]["text"] in page.text("#robust")
    assert comparison["schedulers"][0]["expected_error"]["text"] in page.text("#errors")
    panels = [page.traces(f"{TIMELINES}[{index}]") for index in range(2)]
    colours = [
        {name: trace["line"]["color"] for name, trace in panel.items() if trace.get("hoverinfo") == "text"}
        for panel in panels
    ]
    assert colours[0] == colours[1]
    assert len(set(colours[0].values())) == len(colours[0]) > 5
    for panel, entry in zip(panels, comparison["schedulers"], strict=True):
        stack = {name: trace["y"] for name, trace in panel.items() if trace.get("stackgroup")}
        assert {"weights", "gradients", "optimiser state", "activations"} <= stack.keys()
        top_mib = max(map(sum, zip(*stack.values(), strict=True)))
        assert top_mib == pytest.approx(sum(entry["training"]["memory"].values()) / 2**20, rel=0.05)
    ends_s = [entry["makespan_s"]["runs"][0] for entry in comparison["schedulers"]]
    assert page.ranges() == [[0, max(ends_s)]] * 2
    page.driver.find_element("id", "own-axes").click()
    bench.wait_until(lambda: page.ranges() == [[0, end_s] for end_s in ends_s])


def test_panels_zoom_together_and_save_as_svg(bench, page):
    scenario = ["--platform=mirage", "--workload=cholesky:tiles=8", "--set=devices.gpu.memory=32MiB"]
    bench.run("compare", *scenario, "--scheduler=dmdas", "--scheduler=darts", "--runs=3", "--report=r.html")
    page.open("r.html")
    whole = page.ranges()
    area = page.drag_across(0.25, 0.5)
    bench.wait_until(lambda: page.ranges()[1] != whole[1])
    assert page.ranges()[0] == page.ranges()[1] == pytest.approx([whole[0][1] / 4, whole[0][1] / 2], rel=0.05)
    webdriver.ActionChains(page.driver).pause(0.5).double_click(area).perform()
    bench.wait_until(lambda: page.ranges() == whole)

    page.get("document.querySelector('#timelines button').click()")
    bench.wait_until((bench.folder / "timeline_dmdas.svg").exists)
    words = set(ElementTree.parse(bench.folder / "timeline_dmdas.svg").getroot().itertext())
    assert {"gemm", "gpu0", "ready tasks", "GPU memory", "evictions", "link traffic", "power (W)"} <= words


@pytest.mark.parametrize("engine", ["simgrid", "starpu"])
def test_a_timeline_adds_up_to_its_result(bench, page, engine):
    bench.need_engine(engine)
    # Three tasks on one GPU, which holds the data of two.
    tasks = [{"read": name, "time": {"gpu": "100ms"}} for name in "abc"]
    bench.write("g.yaml", {"format": 1, "data": dict.fromkeys("abc", {"size": "100MiB"}), "tasks": tasks})
    machine = [
        "--platform=mirage",
        "--set=devices.gpu.count=1",
        "--set=devices.gpu.memory=250MiB",
        f"--engine={engine}",
    ]
    result = json.loads(
        bench.run("run", *machine, "--workload=g.yaml", "--scheduler=eager", "--report=r.html", "--json")
    )
    page.open("r.html")
    traces = page.traces(f"{TIMELINES}[0]")

    def integral(name):
        return sum(traces[name]["y"]) * traces[name]["dx"]

    starts, ends = traces["task"]["x"][::3], traces["task"]["x"][1::3]
    assert [end - start for start, end in zip(starts, ends, strict=True)] == pytest.approx([0.1] * 3)
    assert integral("power") == pytest.approx(result["energy_j"], rel=1e-4)
    assert integral("host to device") * 1e9 == pytest.approx(300 * 2**20, rel=1e-3)
    assert integral("ready tasks") == pytest.approx(sum(starts), rel=1e-2)
    assert page.get(
        f"{TIMELINES}[0].data.filter(trace => trace.name == 'gpu0').map(trace => Math.max(...trace.y))"
    ) == [200, 1]


def test_names_stay_text(bench, page):
    bench.write("g.yaml", {"format": 1, "tasks": [{"name": name, "time": {"gpu": "1ms"}} for name in HOSTILE]})
    bench.write(HOSTILE[1] + ".yaml", (bench.folder / "g.yaml").read_text())
    bench.study(bench.small | {"name": HOSTILE[0], "workloads": ["g.yaml", HOSTILE[1] + ".yaml"]})
    page.open("out/report.html")
    assert page.text("#title") == HOSTILE[0]
    assert HOSTILE[1] in page.text("#settings")
    assert page.get(
        f"[...document.querySelectorAll('#sweeps text')].some(label => label.textContent.includes('{HOSTILE[1]}'))"
    )
    assert '&lt;b&gt;a,"b"&amp;amp;' in " ".join(page.traces(f"{TIMELINES}[0]")["task"]["text"])
    assert page.get("window.hit || document.images.length") == 0


def test_failed_runs_unknown_energy_and_no_tasks_still_give_a_page(bench, page):
    bench.write("none.yaml", "format: 1\ntasks: []\n")
    changes = {"workloads": ["cholesky:tiles=3", "none.yaml"], "vary": {"memory": ["1kB", "1GB"]}, "runs": 1}
    bench.study(bench.small | changes | {"set": {"devices.cpu.idle_power": None}}, status=3)
    page.open("out/report.html")
    assert "2 runs did not finish" in page.text("#caveats")
    page.get("document.querySelector('#settings a').click()")
    assert "start in host RAM" in page.text("#outcome")
    bench.run("run", "--platform=mirage", "--workload=none.yaml", "--scheduler=eager", "--report=r.html")
    page.open("r.html")
    assert "0 s" in page.text("#verdict")


# What keeps the page quick is how little it draws at once.
@pytest.mark.parametrize("schedulers", [["dmdas"], ["dmdas", "lws", "eager", "dmda"]], ids=len)
def test_100000_tasks_stay_small_and_come_apart_on_zooming(bench, page, schedulers):
    scenario = ["--platform=sirocco", "--workload=resnet50:batch=256,microbatch=32,steps=31", "--runs=1", "--json"]
    result = json.loads(
        bench.run("compare", *scenario, *(f"--scheduler={name}" for name in schedulers), "--report=r.html")
    )
    assert result["tasks"] > 100_000
    assert (bench.folder / "r.html").stat().st_size < 15e6
    page.open("r.html")

    def bars():
        return page.get(f"{TIMELINES}[0].data.flatMap(trace => (trace.text || []).filter((_, at) => at % 3 == 0))")

    assert 1000 < len(bars()) <= 6100
    if len(schedulers) == 1:
        assert any(text.startswith("tasks, such as") for text in bars())
        page.drag_across(0.5, 0.52)
        page.drag_across(0.1, 0.3)
        bench.wait_until(lambda: not any(text.startswith("tasks, such as") for text in bars()))
        assert len(bars()) > 50
