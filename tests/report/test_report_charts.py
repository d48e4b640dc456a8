import math
import re
from pathlib import Path
from statistics import median

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from report_samples import (
    CPU_TUNED,
    GPU,
    SIZES,
    TUNED,
    case,
    charts,
    every_kind_of_case,
    fail,
    results,
    run_of,
)

import dotbench_report
from dotbench_report._built_in import VARIANTS
from dotbench_report._charts.catalog import PLOTS, sections
from dotbench_report._charts.chart import Axis, Point
from dotbench_report._charts.drawing import FigureOptions, draw, figure_of, images_of
from dotbench_report._charts.scales import ruler
from dotbench_report._charts.series import Plotter
from dotbench_report._pooling import pool


@pytest.fixture(scope="module")
def drawn():
    document = results(every_kind_of_case(), [*GPU, CPU_TUNED], rounds=2, noise=0)
    for row in document["benchmarks"]:
        distinct = 1 if row["repeatable"] else 37
        row.update(repeat_runs=100, repeat_distinct=distinct, repeat_spread_ulps=distinct - 1)
        row.update(launch_shapes=6, launch_distinct=2, launch_spread_ulps=1, host_us=4)
    return {chart.name: chart for chart in charts([run_of(document)], PLOTS)}


def points(chart, label, panel=0):
    (series,) = [one for one in chart.panels[panel].series if one.label.split(":")[0] == label]
    return {point.x: point.y for point in series.points}


def test_every_plot_operation_and_layout_gets_a_chart(drawn):
    families = {"batched", "iamax", "dot-view", "dot-offset", "time-hot", "time-cpu"}
    elsewhere = {"operations", "parameters", "ladder", "added", "terms", "width"}
    assert drawn.keys() >= (PLOTS.keys() - elsewhere) | families


def test_ragged_cases_are_drawn_by_their_terms_for_each_output():
    sizes = [(2**20, 16), (2**20, 2**16), (2**10, 2**6)]  # The last is hidden by the second.
    cases = [case(n, op="scatter", outputs=m, index_order="random") for n, m in sizes]
    cases += [case(1000, op="spmv", matrix=name) for name in ("5-point", "random")]
    document = results(cases, rounds=1, noise=0)
    for row in document["benchmarks"]:
        lengths = {"5-point": 5, "random": 64}
        row["terms_per_output"] = lengths.get(row.get("matrix")) or row["n"] / row["outputs"]
    drawn = {chart.name: chart for chart in charts([run_of(document)], ["terms"])}
    each = (5 + 8 * 2**20 / 3180e3) / 2**20 * 1e6
    assert points(drawn["terms-scatter"], "tuned") == pytest.approx({16: each, 2**16: each})
    assert points(drawn["terms-spmv"], "tuned")[5] == pytest.approx((5 + 8 / 3180) / 5000 * 1e6)
    assert drawn["terms-spmv"].panels[0].x.ticks == ((5, "5-point (5)"), (64, "random (64)"))


def test_speed_plots_show_the_measured_values(drawn):
    time = 5 + 8 * 2**20 / 3180e3
    assert list(points(drawn["time"], "tuned")) == list(SIZES)
    assert points(drawn["time"], "tuned")[2**20] == pytest.approx(time)
    assert points(drawn["bandwidth"], "tuned")[2**20] == pytest.approx(8 * 2**20 / time / 1e3)
    assert points(drawn["speedup"], "tuned")[2**20] == pytest.approx(
        (8 + 8 * 2**20 / 3100e3) / time
    )
    assert drawn["stride"].panels[0].x.categories == ("-1", "1", "2", "8")


def test_a_sweep_is_a_heat_map_and_elsewhere_one_line():
    narrow = GPU[2].but(name="mine.block=64", latency=1, rate=1000)
    wide = narrow.but(name="mine.block=1024", latency=2, rate=3000)
    document = results([case(2**k) for k in (4, 14, 28)], [wide, narrow], noise=0)
    for row in document["benchmarks"]:
        row["swept_kernel"] = "mine"
    found = {chart.name: chart for chart in charts([run_of(document)], ["time", "parameters"])}
    (panel,) = found["parameters-mine-dot"].panels
    assert panel.y.categories == ("block=64", "block=1024")
    ratios = {(cell.column, cell.row): round(cell.ratio, 1) for cell in panel.cells}
    assert [ratios[column, row] for column in (0, 2) for row in (0, 1)] == [1, 2, 3, 1]
    best = points(found["time"], "mine, best parameters")
    assert (round(best[2**4]), round(best[2**28])) == (1, 718)
    assert b"2.99" in draw(found["parameters-mine-dot"], ["svg"])["svg"]


def test_titles_name_the_device_and_the_cache_and_the_floor_is_drawn(drawn):
    assert drawn["time-hot"].subtitle == "Test GPU: dot, uniform data, hot cache"
    assert drawn["time-cpu"].subtitle.startswith("Test CPU")
    assert len(points(drawn["time"], "read (floor)")) == len(SIZES)


def test_accuracy_plots_show_errors_bounds_and_the_reference(drawn):
    assert points(drawn["condition"], "tuned")[1e8] == pytest.approx(6e-2)
    assert set(points(drawn["condition"], "exact").values()) == {0}
    assert points(drawn["condition"], "Kahan in long double")[1e20] == pytest.approx(1)
    panel = [p.title for p in drawn["bounds"].panels].index("tuned")
    assert points(drawn["bounds"], "f32", panel)[1024] == pytest.approx(51 * 6e-8)
    assert list(points(drawn["repeats"], "atomic")) == [37]


def test_a_variant_keeps_one_look_that_no_other_on_its_device_has(drawn):
    names = {kernel.name for kernel in GPU}
    looks = {
        (series.label, (series.style.color, series.style.marker))
        for chart in drawn.values()
        for panel in chart.panels
        for series in panel.series
        if series.label in names
    }
    assert len(looks) == len(dict(looks)) == len({color for _, (color, _) in looks}) == 4


def test_no_two_variants_share_a_look_however_many_there_are():
    names = [*VARIANTS, *(f"mine{index}" for index in range(200))]
    kernels = [TUNED.but(name=name) for name in names]
    plotter = Plotter([run_of(results([case(1024)], kernels, rounds=1))])
    styles = [plotter.style(result) for result in plotter.results]
    assert len({(style.color, style.marker) for style in styles}) == len(names)
    assert all(re.fullmatch("#[0-9a-f]{6}", style.color) for style in styles)


def shown(panel):
    return {series.label for series in panel.series if series.shown}


def test_time_leaves_out_what_is_far_behind_unless_it_is_featured_and_says_so():
    near, mine = GPU[4].but(name="near", rate=3000), GPU[4].but(name="mine", featured=True)
    (chart,) = charts([run_of(results(kernels=[*GPU, near, mine], rounds=1))], ["time"])
    whole, short = chart.panels
    assert shown(whole) == {"read (floor)", "cublas", "tuned", "exact", "near", "mine"}
    assert whole.title.endswith("left out: atomic)")
    assert max(points(chart, "tuned", panel=1)) == 2**20
    assert short.y.scale == "log"  # or `mine` would flatten the others
    assert charts([run_of(results(kernels=GPU[:4]))], ["time"])[0].panels[1].y.scale == "linear"
    assert b">atomic<" not in draw(chart, ["svg"])["svg"]


def test_the_speed_up_plot_shows_shuffle_among_the_featured_variants():
    kernels = [*GPU, GPU[4].but(name="shuffle"), GPU[4].but(name="tree")]
    (chart,) = charts([run_of(results(kernels=kernels, rounds=1))], ["speedup"])
    assert shown(chart.panels[0]) == {"read (floor)", "cublas", "tuned", "exact", "shuffle"}


@pytest.mark.parametrize(("data", "growth"), [("positive", 1), ("uniform", 2**5)])
def test_errors_over_seeds_are_a_median_and_a_band_in_units_of_rounding(data, growth):
    document = results([case(n, data=data) for n in SIZES], [TUNED], rounds=1)
    for row in document["benchmarks"]:
        row.update(seeds=32, seed_scaled_error=[k * 2.0**-24 for k in (0, 1, 2, 3, 90)])
    (chart,) = charts([run_of(document)], ["error"])
    series, guide = chart.panels[0].series
    assert series.band and series.points[0] == Point(1024, 2 * growth, (growth, 3 * growth))
    assert guide.points[1].y / guide.points[0].y == 2**9
    assert "32 inputs" in chart.title


def test_the_ladder_is_at_the_longest_length_with_every_step_and_says_what_each_gains():
    times = {"tuned": 5, "one_thread": 1001, "atomic_cas": 400, "atomic": 100, "mine": 10}
    kernels = [TUNED.but(name=name, latency=time, rate=1e12) for name, time in times.items()]
    document = fail(results(kernels=kernels, noise=0, rounds=1), "one_thread", "skipped", 2**28)
    (chart,) = charts([run_of(document)], ["ladder"])
    (panel,) = chart.panels
    assert "n = 2²⁶" in chart.subtitle
    assert dict(zip(panel.y.categories, (s.points[0].text for s in panel.series), strict=True)) == {
        "one_thread": "1.00 ms",
        "atomic": "100 µs, 10.0× faster",
        "atomic_cas": "400 µs, 4.00× slower",
        "tuned": "5.00 µs, 80.0× faster",
        "mine": "10.0 µs, 2.00× slower than tuned",
    }


def test_a_summary_saves_one_chart_of_each_plot_under_its_name():
    run = run_of(results(every_kind_of_case(), [*GPU, CPU_TUNED], rounds=1))
    found = {section.name: section for section in sections([run], ["summary", "bounds"])}
    assert [chart.name for chart in found["time"].saved] == ["time"]
    assert "time-hot" in [chart.name for chart in found["time"].charts]
    assert len(found["bounds"].saved) > 1 and "error" not in found
    assert found["operations"].charts and not found["operations"].saved


def test_a_summary_gives_the_kernels_of_a_smaller_run_a_plot_of_their_own():
    few = results([case(n) for n in SIZES[:3]], [TUNED.but(name="torch")], rounds=1)
    large = run_of(results(kernels=[*GPU, GPU[4].but(name="tree")], rounds=1))
    run = pool(large.files + run_of(few).files, "GPU")
    found = {chart.name: chart.panels[0] for chart in charts([run], ["summary"])}
    assert "torch" not in shown(found["time"])
    assert shown(found["added"]) == {"torch", "tuned", "cublas", "read (floor)"}
    assert "torch" in shown(charts([run], ["time"])[0].panels[0])


def test_the_overview_holds_the_median_and_range_of_each_kind_of_case(drawn):
    panel = drawn["overview"].panels[0]
    (tuned,) = [series for series in panel.series if series.label == "tuned"]
    (point,) = [p for p in tuned.points if panel.y.categories[p.y] == "iamax"]
    ratios = [(8 + 8 * n / 3100e3) / (5 + 8 * n / 3180e3) for n in SIZES[:4]]
    assert (point.x, *point.span) == pytest.approx((median(ratios), min(ratios), max(ratios)))


@pytest.mark.parametrize("name", ["time", "batched", "bounds", "overview", "host"])
def test_a_figure_for_a_paper_has_its_width_font_and_title_and_all_of_it_fits(drawn, name):
    figures = []
    options = FigureOptions(width=3.4, font_size=7, title="My title")
    images_of(lambda: figures.append(figure_of(drawn[name], options)) or figures[0], [], options)
    (figure,) = figures
    box = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
    assert figure.get_figwidth() == pytest.approx(3.4)
    assert min(box.x0, box.y0, 3.4 - box.x1, figure.get_figheight() - box.y1) >= 0
    assert figure.texts[0].get_text() == "My title"
    assert figure.axes[0].xaxis.label.get_size() == 7


def test_two_runs_share_the_axes():
    runs = [run_of(results(slow={"tuned": k}, noise=0), name) for name, k in (("A", 1), ("B", 2))]
    (chart,) = charts(runs, ["time"])
    assert points(chart, "tuned, B")[1024] == pytest.approx(2 * points(chart, "tuned, A")[1024])


def test_an_operation_never_seen_before_is_plotted():
    run = run_of(results([*map(case, SIZES), case(99, op="trace", band=3)]))
    assert [chart.name for chart in charts([run], ["operations"])] == ["trace"]


def test_the_package_names_no_variant_and_no_operation():
    names = "tuned|cublas_gemv|cub|read|cpu_exact|openblas|dot|gather|batched|iamax|gemm"
    for source in Path(dotbench_report.__file__).parent.rglob("*.py"):
        assert not re.search(f'"({names})"', source.read_text()), source


@pytest.mark.parametrize(
    "values", [[0], [0, 1e-17, 1e-3], [5.0], [0, 5e-324, 1e308], [3.9, 4]], ids=str
)
def test_every_error_has_a_place_inside_the_axis_and_zero_is_labelled(values):
    scale = ruler(Axis("", "error"), values, 8)
    places = [scale.place(value) for value in values]
    assert all(math.isfinite(p) and scale.limits[0] < p < scale.limits[1] for p in places)
    assert places == sorted(set(places))
    assert 1 <= len(scale.ticks) <= 10
    assert (scale.ticks.get(places[0]) == "0") == (values[0] == 0)


def test_the_same_chart_gives_the_same_bytes(drawn):
    assert draw(drawn["batched"], ["svg", "pdf"]) == draw(drawn["batched"], ["svg", "pdf"])
