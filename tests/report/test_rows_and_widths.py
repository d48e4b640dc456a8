"""A row-wise result is reported by its rows and its width."""

from report_samples import CUBLAS, READ, TUNED, case, charts, results, run_of

from dotbench_report._answer import answer

KERNELS = [READ.but(name="copy"), CUBLAS.but(name="pytorch"), TUNED.but(name="mine")]


def run_on(shapes, **params):
    params = {"op": "softmax"} | params
    cases = [case(n, batch=rows, shape=f"{rows}x{n}", **params) for rows, n in shapes]
    return run_of(results(cases, KERNELS, rounds=2, noise=0))


def widths_by_title(run):
    return {
        chart.title: [point.x for point in chart.panels[0].series[0].points]
        for chart in charts([run], ["width"])
    }


def test_each_count_of_rows_has_its_own_lines():
    grid = [(rows, n) for rows in (8, 4000) for n in (100, 1000, 5000)]
    assert widths_by_title(run_on(grid)) == {
        "softmax against the width, on 4,000 rows": [100, 1000, 5000],
        "softmax against the width, on 8 rows": [100, 1000, 5000],
    }


def test_shapes_of_one_size_make_one_line():
    run = run_on([(1024, 1024), (4096, 256), (16, 65536)], op="sum", axis=1)
    assert widths_by_title(run) == {"sum against the width, on 2²⁰ elements": [256, 1024, 65536]}
    (chart,) = charts([run], ["width"])
    assert {series.label for series in chart.panels[0].series} == {
        "copy (floor)",
        "pytorch",
        "mine",
    }


def test_sums_of_columns_have_no_width():
    assert widths_by_title(run_on([(1024, 1024), (4096, 256)], op="sum", axis=0)) == {}


def test_the_advice_has_a_row_for_each_shape():
    found = answer(run_on([(8, 4096), (16384, 4096), (4096, 100)]))
    (table,) = found.tables
    assert table.header[1] == "Rows × width"
    assert [row.sizes for row in table.rows] == ["4,096 × 100", "8 × 4,096", "16,384 × 4,096"]
    assert "mine is fastest at rows × width = 4,096 × 100 to 16,384 × 4,096" in found.headlines[0]
