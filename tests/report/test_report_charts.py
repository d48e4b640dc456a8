import math
import re
from pathlib import Path

import pytest
from report_samples import CPU_TUNED, GPU, SIZES, case, every_kind_of_case, results, run_of

import dotbench_report
from dotbench_report._charts.catalog import PLOTS, charts
from dotbench_report._charts.chart import Axis
from dotbench_report._charts.drawing import draw
from dotbench_report._charts.scales import ruler


@pytest.fixture(scope="module")
def drawn():
    document = results(every_kind_of_case(), [*GPU, CPU_TUNED], rounds=2, noise=0)
    for row in document["benchmarks"]:
        distinct = 1 if row["repeatable"] else 37
        row.update(repeat_runs=100, repeat_distinct=distinct, repeat_spread_ulps=distinct - 1)
        row.update(launch_shapes=6, launch_distinct=2, launch_spread_ulps=1)
    return {chart.name: chart for chart in charts([run_of(document)], PLOTS)}


def points(chart, label, panel=0):
    (series,) = [one for one in chart.panels[panel].series if one.label == label]
    return {point.x: point.y for point in series.points}


def test_every_plot_operation_and_layout_gets_a_chart(drawn):
    families = {"batched", "iamax", "dot-view", "dot-offset", "time-hot", "time-cpu"}
    assert drawn.keys() >= (PLOTS.keys() - {"operations", "parameters"}) | families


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
