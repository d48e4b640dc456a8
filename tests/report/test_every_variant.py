"""The plots of every variant, and that no plot drops a variant that the user named."""

from itertools import combinations

import pytest
from colour_vision import VISIONS, least_difference
from matplotlib.backends.backend_agg import FigureCanvasAgg
from report_samples import (
    ATOMIC,
    CPU_TUNED,
    GPU,
    SIZES,
    case,
    changed,
    charts,
    every_kind_of_case,
    fail,
    results,
    run_of,
)

from dotbench_report._built_in import LADDERS, VARIANTS
from dotbench_report._charts.catalog import PLOTS
from dotbench_report._charts.drawing import FigureOptions, figure_of, images_of
from dotbench_report._render import select

TEXTBOOK = ["one_thread", "atomic_cas", "shared_cache", "tree", "shuffle", "two_pass"]
KERNELS = [*GPU, *(ATOMIC.but(name=name, rate=4**i / 9) for i, name in enumerate(TEXTBOOK))]
LABELS = {"read (floor)", *(kernel.name for kernel in KERNELS[1:])}
ALL = ["all_time", "all_stride", "all_error"]


def strided(n):
    return [case(n, incx=s, incy=s, layout="strided") for s in (2, 8, 32, -1)]


@pytest.fixture(scope="module")
def run():
    document = results([*map(case, SIZES), *strided(2**14), *strided(2**24)], KERNELS, rounds=3)
    for n in SIZES[5:]:
        fail(document, "one_thread", "skipped", n)
    return run_of(document)


def shown(chart):
    labels = (s.label for panel in chart.panels for s in panel.series if s.shown)
    rows = (row for panel in chart.panels for row in (panel.title, *panel.y.categories))
    return {label.split(":")[0].split(", ")[0] for label in (*labels, *rows)}


def test_a_summary_has_every_variant_on_logarithmic_axes(run):
    found = {chart.name: chart.panels[0] for chart in charts([run], ["summary"])}
    for name in ALL:
        expected = LABELS - {"read (floor)"} if name == "all_error" else LABELS
        assert {series.label for series in found[name].series if series.shown} == expected
        assert {found[name].x.scale, found[name].y.scale} <= {"log", "size", "error"}


def test_times_have_the_range_of_the_rounds_and_errors_are_against_kahan(run):
    time, error = (
        next(series.points[0] for series in chart.panels[0].series if series.label == "exact")
        for chart in charts([run], ["all_time", "all_error"])
    )
    low, middle, high = sorted(
        next(r for r in run.results if r.variant.name == "exact").round_times
    )
    assert (time.y, time.span) == (middle, (low, high))
    assert error.y == pytest.approx(0.25 * 6e-8)


def test_all_stride_is_where_every_variant_ran_and_stride_where_memory_is_the_limit(run):
    found = {chart.name: chart for chart in charts([run], ["all_stride", "stride"])}
    assert "n = 2¹⁴" in found["all_stride"].subtitle and "n = 2²⁴" in found["stride"].subtitle
    assert found.keys() == {"all_stride", "all_stride-n16777216", "stride", "stride-n16384"}
    ticks = found["all_stride"].panels[0].x.ticks
    assert ticks == ((0.5, "-1"), (1, "1"), (2, "2"), (8, "8"), (32, "32"))


def test_several_runs_each_show_every_variant():
    runs = [run_of(results(kernels=KERNELS, rounds=1), label) for label in "AB"]
    (chart,) = charts(runs, ["all_time"])
    assert [panel.title for panel in chart.panels] == ["f32, A", "f32, B"]
    assert all({series.label for series in panel.series} == LABELS for panel in chart.panels)


@pytest.mark.parametrize(
    "options", [FigureOptions(), FigureOptions(3.35, 8)], ids=["page", "paper"]
)
@pytest.mark.parametrize("plot", ALL)
def test_each_line_has_a_name_that_fits_and_touches_no_other(run, plot, options):
    chart, figures = charts([run], [plot])[0], []
    images_of(lambda: figures.append(figure_of(chart, options)) or figures[0], [], options)
    (figure,) = figures
    renderer = FigureCanvasAgg(figure).get_renderer()
    texts = figure.axes[0].texts
    assert [text.get_text() for text in texts] == [s.label for s in chart.panels[0].series]
    boxes = [text.get_window_extent(renderer).padded(-0.5) for text in texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(box.x1, box.y1) for box in boxes) and not figure.legends


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize("device", ["gpu", "cpu"])
def test_the_bold_lines_differ_in_grey_and_to_colour_blind_readers(device, vision):
    others = {"gpu": ["read", "exact", "cub_atomic"], "cpu": ["cpu_read", "cpu_exact"]}
    colours = [VARIANTS[name].color for name in LADDERS[device] + others[device]]
    assert least_difference(colours, vision) > (5 if vision == "grey" else 12)


@pytest.mark.parametrize(
    "plots", [PLOTS.keys() - {"crossover"}, ["summary"]], ids=["all", "summary"]
)
@pytest.mark.parametrize(
    ("command", "selected", "labels"),
    [
        ("dotbench run", [kernel.name for kernel in KERNELS], "A"),
        ("dotbench run", ["*"], "AB"),
        ("dotbench run --variant tuned,one_thread --variant 'atomic*'", [], "A"),
        ("dotbench run --variant=one_thread,atomic,atomic_cas", [], "AB"),
        ("dotbench run '--benchmark_filter=/(one_thread|atomic|atomic_cas)$'", [], "A"),
    ],
)
def test_no_plot_drops_a_named_variant(command, selected, labels, plots):
    document = results(every_kind_of_case(), KERNELS, rounds=1, command=command)
    for row in document["benchmarks"]:
        row.update(host_us=4, repeat_runs=100, repeat_distinct=1, repeat_spread_ulps=0)
    drawn = charts(select([run_of(document, label) for label in labels], [], selected), plots)
    drawn = [chart for chart in drawn if chart.name != "crossover"]  # it has a line for each device
    assert len(drawn) > 10
    named = {"one_thread", "atomic", "atomic_cas"}
    assert [chart.name for chart in drawn if not named <= shown(chart)] == []


def test_a_variant_of_the_other_device_that_was_named_gets_its_plots():
    runs = select([run_of(results(kernels=[*GPU, CPU_TUNED], rounds=1))], [], ["*tuned"])
    assert {"all_time-cpu", "bandwidth-cpu"} <= {chart.name for chart in charts(runs, ["summary"])}


def test_named_members_of_a_parameter_sweep_keep_lines_of_their_own():
    names = {"mine.block=64", "mine.block=128"}
    document = results(kernels=[ATOMIC.but(name=name) for name in names], rounds=1)
    for name in names:
        changed(document, name, swept_kernel="mine")
    for selected, expected in ((names, names), (["mine"], {"mine, best parameters"})):
        (chart,) = charts(select([run_of(document)], [], selected), ["time"])
        assert {series.label for series in chart.panels[0].series} == expected
