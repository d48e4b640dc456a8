"""Uses the page as a reader would, in Chromium without a network, on a desktop and on a phone."""

import importlib.util
import shutil

import pytest
from report_samples import (
    ATOMIC,
    CPU_TUNED,
    CUBLAS,
    EXACT,
    HOSTILE,
    READ,
    SHOWN,
    SIZES,
    TUNED,
    case,
    changed,
    every_kind_of_case,
    fail,
    results,
    save,
)

from dotbench_report.cli import main

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium"),
    pytest.mark.skipif(not importlib.util.find_spec("bokeh"), reason="needs Bokeh"),
    pytest.mark.xdist_group("browser"),
]
PATIENCE = 60_000  # ms
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}
# The plot in a figure's first panel, and the marks of one variant in it.
PLOT = """(name) => [...Bokeh.index].find(
  (view) => document.querySelector(`#plot-${name} .panels div`).contains(view.el))"""
MARKS = "plot.model.renderers.map((r) => r.data_source.data).filter((data) => data.name)"


def everything():
    """`atomic` wins short lengths, and every other rival is ruled out somewhere."""
    quick = TUNED.but(latency=2.5, rate=3190)
    kernels = [READ, CUBLAS, TUNED, EXACT, ATOMIC.but(latency=3, rate=800), CPU_TUNED]
    kernels += [quick.but(name="broken"), quick.but(name="narrow", bits=(11, 24))]
    kernels += [quick.but(name="gappy", latency=4.5), ATOMIC.but(name="one_thread")]
    kernels += [TUNED.but(name=name, latency=50) for name in (HOSTILE, "$$x$$", "mine.block=64")]
    sums = [case(4096, op="sum", axis=1, batch=8)]
    document = results(every_kind_of_case() + sums, kernels, rounds=1, noise=0, device=HOSTILE)
    changed(document, "mine.block=64", swept_kernel="mine")
    changed(document, "tuned", host_us=4.25, seeds=9, seed_scaled_error=[0, 1e-8, 2e-8, 3e-8, 1])
    changed(document, "atomic", repeat_runs=100, repeat_distinct=9, repeat_spread_ulps=0)
    for n in SIZES[:-3]:
        fail(document, "gappy", "skipped", n)
    return fail(document, "broken", "wrong", 2**24)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    out = tmp_path_factory.mktemp("page")
    path = save(out / "results.json", everything())
    assert main(["render", str(path), "--out", str(out), "--format", "csv"]) == 0
    return (out / "report.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module", params=SCREENS)
def opened(browser, address, request):
    page = browser.new_page(offline=True, **SCREENS[request.param])
    page.set_default_timeout(PATIENCE)
    troubles = []
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("request", lambda sent: sent.url == address or troubles.append(sent.url))
    page.goto(address)
    yield page, troubles
    page.close()


@pytest.fixture
def page(opened):
    page, troubles = opened
    yield page
    assert not troubles
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert page.title() == f"Dot products on {' '.join(SHOWN.split())}"


def ask(page, length, **choices):
    usual = {"Device": "GPU", "Operation": "dot", "Type": "f32", "What matters": "speed"}
    for name, value in (usual | {"Layout": {"index": 0}} | choices).items():
        option = value if isinstance(value, dict) else {"label": value}
        page.locator(f"#chooser [name='{name}']").select_option(**option)
    page.locator("#chooser [name=Length]").fill(length)
    return page.locator("#choice").inner_text()


def draw(page, name):
    figure = page.locator(f"#plot-{name}")
    figure.scroll_into_view_if_needed()
    expect(figure).to_have_attribute("aria-busy", "false")
    return figure


def marks(page, name):
    drawn = page.evaluate(f"() => {{ const plot = ({PLOT})('{name}'); return {MARKS}; }}")
    return {data["name"][0]: dict(zip(data["x"], data["y"], strict=True)) for data in drawn}


def test_the_chooser_interpolates_between_measured_lengths_and_says_so(page):
    answer = ask(page, "50,000")
    assert "Use atomic: about 3.5 µs" in answer  # 3 µs, and 400 kB at 800 GB/s
    assert "against about 8.13 µs for cublas (2.32× as fast)" in answer
    assert "Error: 300 ulp" in answer and "classic/atomic.cuh" in answer
    assert "Runner-up: tuned, about 5.13 µs" in answer
    assert "interpolates between the measured lengths 2¹⁴ and 2¹⁶" in answer
    assert ask(page, "5e4") == ask(page, " 50 000") == answer
    assert "Measured at n = 2¹⁶" in ask(page, "2^16")


def test_the_chooser_follows_what_matters(page):
    answer = ask(page, "2^16", **{"What matters": "repeatable bits"})
    assert "Use tuned: 5.16 µs" in answer and "holds the host for 4.25 µs" in answer
    assert "dotbench::gpu::dot(x, y, result, scratch, stream);" in answer
    answer = ask(page, "4096", Operation="sum", **{"What matters": "accuracy"})
    assert "correctly rounded on any data" in answer
    assert "dotbench::gpu::exact_sum(x, /*axis=*/1, result, scratch, stream);" in answer
    assert "dotbench::cpu::dot(x, y);" in ask(page, "4096", Device="CPU", Type="f64")


def test_the_chooser_offers_a_variant_only_between_lengths_that_it_ran(page):
    assert "Use gappy" in ask(page, "20000000")
    assert "gappy" not in ask(page, "16000000")


def test_the_chooser_does_not_extrapolate(page):
    answer = ask(page, "50000", Layout="incx 2, incy 2, strided")
    assert "measured only at n = 2²⁴" in answer and "µs at n = 2²⁴" in answer
    assert "measured only at n = 2¹⁰ to 2²⁸" in ask(page, "2^31")


@pytest.mark.parametrize("length", ["", "many", "-5", "50.000", "1,5", "2^999"])
def test_the_chooser_refuses_a_length_that_it_cannot_be_sure_of(page, length):
    assert ask(page, length).startswith("Give the length as a whole number")


def test_the_answer_and_the_failure_come_before_the_plot_of_every_variant(page):
    parts = page.locator("#answer > :is(p, figure)").all()
    assert parts[0].inner_text().count(" is fastest") >= 2
    assert "from broken" in parts[1].inner_text() and parts[1].is_visible()
    assert page.locator("figure").first.get_attribute("id") == "plot-all_time"
    draw(page, "all_time")
    assert {"one_thread", "atomic", SHOWN} <= marks(page, "all_time").keys()


def test_every_plot_is_drawn_within_the_screen(page):
    names = page.evaluate("[...document.querySelectorAll('figure')].map((f) => f.id.slice(5))")
    assert {
        "all_time",
        "all_stride",
        "all_error",
        "time",
        "ladder",
        "error",
        "parameters",
        "bounds",
        "repeats",
    } <= set(names)
    for name in names:
        box = draw(page, name).locator("canvas").first.bounding_box()
        assert 300 < box["width"] <= page.viewport_size["width"] - box["x"], name


def test_a_plot_follows_the_chosen_variants_type_and_cache(page):
    figure = draw(page, "time")
    assert marks(page, "time")["tuned"][2**28] == pytest.approx(680.309)
    assert SHOWN in marks(page, "time") and "one_thread" not in marks(page, "time")
    figure.locator("[name=one_thread]").check()
    figure.locator("[name=exact]").uncheck()
    figure.locator("[name=Type]").select_option("f64")
    figure.locator("[name=Cache]").select_option("hot")
    assert "hot cache" in draw(page, "time").locator("figcaption").inner_text()
    drawn = marks(page, "time")
    assert "one_thread" in drawn and "exact" not in drawn
    assert drawn["tuned"][2**28] == pytest.approx(1355.62)


def point_at(page, name, x, y):
    """Returns the tooltips."""
    draw(page, name).locator("canvas").first.scroll_into_view_if_needed()
    pixel = page.evaluate(f"""() => {{
      const plot = ({PLOT})('{name}'), box = plot.el.getBoundingClientRect();
      return [box.x + plot.frame.x_scale.compute({x}), box.y + plot.frame.y_scale.compute({y})];
    }}""")
    (page.touchscreen.tap if page.viewport_size["width"] < 500 else page.mouse.move)(*pixel)
    return page.locator(".bk-tooltip-content")


def test_pointing_at_a_mark_shows_its_value(page):
    tip = point_at(page, "speedup", 1024, 1.6).filter(has_text="tuned")
    expect(tip).to_contain_text("2¹⁰")
    expect(tip).to_contain_text("1.6")


def test_pointing_at_a_cell_of_a_heat_map_names_its_parameters(page):
    tip = point_at(page, "parameters", 1, 0).filter(has_text="block=64")
    expect(tip).to_contain_text("2¹²")
    expect(tip).to_contain_text("1.00")


def test_the_table_can_be_filtered_and_sorted(page):
    def column(heading):
        index = [text.strip() for text in page.locator("#table th").all_text_contents()].index(
            heading
        ) + 1
        return page.locator(
            f"#table tbody tr:not([hidden]) td:nth-child({index})"
        ).all_inner_texts()

    page.locator("#results summary").click()
    page.locator("#search").fill("ONE_THREAD")
    assert set(column("Variant")) == {"one_thread"}
    by_time = page.get_by_role("button", name="Time (µs)")
    by_time.click()
    times = [float(text.replace(",", "")) for text in column("Time (µs)")]
    assert times == sorted(times) and times[-1] > 1000
    by_time.click()
    assert [float(text.replace(",", "")) for text in column("Time (µs)")] == times[::-1]
    page.locator("#filters [name=n]").select_option("2²⁰")
    assert set(column("n")) == {"2²⁰"}
