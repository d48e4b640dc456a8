"""`--kernel FILE.py`, with NumPy. tests/cli/test_python_frameworks.py has the other frameworks."""

import json
import os
import sys
import textwrap

import pytest
from check_support import ROOT, check, write_kernel
from run_support import CPU, dotbench, results

BRIEF = ["--only", "*/lengths", "--size", "1,5,300"]
ONE_CASE = [*CPU, "--size", "3000", "--type", "f32", "--cache", "hot"]


def write(folder, text, name="mine.py"):
    path = folder / name
    path.write_text("import dotbench, numpy as np, time\n" + textwrap.dedent(text))
    return path


def returning(folder, expression, options="", before=""):
    text = f"{before}\n@dotbench.kernel({options})\ndef mine(x, y):\n    return {expression}\n"
    return write(folder, text)


def test_each_operation_and_layout_passes_the_whole_battery(tmp_path):
    kernel = write(
        tmp_path,
        """
        every = dict(types=["f32", "f64", "f16"], name="mine", unscaled=True, min_length=0)
        def wide(a):
            return a.astype(np.result_type(a, np.float32))
        dotbench.kernel(**every)(lambda x, y: (wide(x) * y).sum())
        dotbench.kernel(op="batched", **every)(lambda x, y: (wide(x) * y).sum(1))
        dotbench.kernel(op="sum", **every)(lambda x: wide(x).sum())
        dotbench.kernel(op="sum", row_wise=True, **every)(lambda x: wide(x).sum(1))
        dotbench.kernel(op="asum", **every)(lambda x: float(abs(wide(x)).sum()))
        dotbench.kernel(op="nrm2", **every)(lambda x: np.linalg.norm(wide(x)))

        @dotbench.kernel(shared_y=True)
        def times_vector(x, y, out):
            assert y.ndim == 1
            out[:] = (x * y).sum(1)
        """,
    )
    checked = check(tmp_path, "--kernel", kernel)
    assert checked.status == 0, checked.stdout + checked.stderr
    passed = {(row["variant"], row["case"]) for row in checked.having(status="pass")}
    cases = "dot/f16/strides=3,-2 batched/f64/by-columns sum/f32/axis=0-many nrm2/f32/timed"
    assert passed >= {("mine", case) for case in [*cases.split(), "asum/f64/offsets=1,0"]}
    assert ("times_vector", "batched/f32/shared-y") in passed


def test_it_shares_a_table_with_compiled_kernels_and_each_timed_call_is_judged(tmp_path):
    files = [write_kernel(tmp_path, "", name="compiled"), returning(tmp_path, "x @ y")]
    flags = [f"--kernel={file}" for file in files] + ["--variant", "mine,compiled,cpu_tuned"]
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    rows = results(*ONE_CASE, *flags, env=env)["benchmarks"]
    assert {row["variant"] for row in rows} == {"mine", "compiled", "cpu_tuned"}
    assert all(row["checked_calls"] == 2 for row in rows)


def test_inputs_have_the_strides_of_the_case_and_are_no_copy(tmp_path):
    kernel = returning(tmp_path, "x @ y if x.strides == (-12,) and not x.flags.owndata else None")
    assert results(*ONE_CASE, "--stride", "-3", "--kernel", kernel, "--variant", "mine")[
        "benchmarks"
    ]


def test_a_sweep_gives_a_variant_for_each_combination(tmp_path):
    kernel = write(
        tmp_path,
        """
        @dotbench.kernel(params={"block": [64, 1000], "reverse": [False, True]})
        def mine(x, y, block, reverse):
            assert reverse is True or reverse is False
            starts = range(0, len(x) - (block == 1000), block)
            return sum(x[i : i + block] @ y[i : i + block] for i in starts)
        """,
    )
    flags = [*CPU, "--size", "1001", "--type", "f32", "--kernel", kernel, "--variant", "mine"]
    document = results(*flags, status=1)
    for rows, block in [(document["benchmarks"], 64), (document["untimed"], 1000)]:
        assert {row["variant"] for row in rows} == {f"mine.block={block}.reverse={r}" for r in "01"}


def test_needs_are_met_and_scratch_is_zeroed_once_and_kept(tmp_path):
    kernel = write(
        tmp_path,
        """
        calls = {}

        @dotbench.kernel(aligned=16, length_multiple=4, strided=False, cleared_result=True,
                         scratch=lambda n: 8 + n, zeroed_scratch=True)
        def mine(x, y, out, scratch):
            assert len(x) % 4 == x.ctypes.data % 16 == 0 and len(scratch) == 8 + len(x)
            count = scratch[:8].view(np.int64)
            kept, before = calls.get(id(scratch), (scratch, 0))
            assert count[0] == before
            count += 1
            calls[id(scratch)] = kept, before + 1
            out += x @ y
        """,
    )
    checked = check(tmp_path, "--kernel", kernel, "--only", "*/lengths", "--only", "*/offsets=1,0")
    assert [row["status"] for row in checked.having(case="dot/f32/lengths")] == ["pass"]
    assert "aligned to 16" in checked.having(case="dot/f32/offsets=1,0")[0]["reason"]


@pytest.mark.parametrize(
    "expression", ["x @ y", "x.astype('f4') @ y", "x.astype('f8') @ y", "(x @ y).item()"]
)
def test_halves_may_give_a_half_or_something_wider(tmp_path, expression):
    kernel = returning(tmp_path, expression, "types=['f16']")
    checked = check(tmp_path, "--kernel", kernel, "--only", "*/lengths", "--only", "*/timed")
    assert checked.status == 0, checked.stdout


def test_a_few_lost_terms_show_although_the_result_is_a_half(tmp_path):
    before = "def kept(n): return np.arange(n) // 8 != 4000"
    kernel = returning(tmp_path, "(x * kept(len(x))) @ y", "types=['f16']", before)
    flags = [*CPU, "--size", "40000", "--type", "f16", "--kernel", kernel, "--variant", "mine"]
    assert not results(*flags, status=1)["benchmarks"]


def test_a_half_that_overflows_is_not_taken_for_a_cache(tmp_path):
    kernel = returning(tmp_path, "np.float32(x @ y)", "types=['f16']")
    flags = [*CPU, "--size", "100000", "--type", "f16", "--kernel", kernel, "--variant", "mine"]
    assert "cached" not in results(*flags, status=1)["untimed"][0]["reason"]


def test_the_file_stays_a_module_and_imports_from_the_working_folder(tmp_path):
    (tmp_path / "project").mkdir()
    write(tmp_path / "project", "", "tools.py")
    before = "import pickle, project.tools\nclass Own: pass"
    kernel = returning(tmp_path / "project", "pickle.dumps(Own()) and x @ y", before=before)
    assert check(tmp_path, "--kernel", kernel, *BRIEF).status == 0


def test_a_type_that_numpy_lacks_is_skipped(tmp_path):
    def kernel(types):
        hidden = "import sys; sys.modules['ml_dtypes'] = None"
        return returning(tmp_path, "x @ y", f"types={types}", before=hidden)

    checked = check(tmp_path, "--kernel", kernel(["bf16", "f32"]), *BRIEF)
    assert checked.status == 0
    assert "NumPy has no bfloat16" in checked.having(case="dot/bf16/lengths")[0]["reason"]
    checked = check(tmp_path, "--kernel", kernel(["bf16"]))
    assert checked.status == 2
    assert "NumPy has no bfloat16" in checked.stdout and "NumPy has no" in checked.stderr


LAZY = """
class Lazy:
    def __init__(self, x, y): self.x, self.y = x, y
    def __float__(self): return float(self.x @ self.y)
    def __array__(self, *args, **more): return np.asarray(self.x @ self.y)
class Subclass(np.ndarray): pass
class Number(float): pass
"""


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("None", "returns None"),
        ("str(x @ y)", "class str"),
        ("int(x @ y)", "class int"),
        ("np.int32(x @ y)", "type int32"),
        ("np.float16(x @ y)", "type float16"),
        ("np.array([x @ y, 0])", "shape (2,)"),
        ("Lazy(x, y)", "class Lazy"),
        ("lambda: x @ y", "class function"),
        ("np.asarray(x @ y).view(Subclass)", "class Subclass"),
        ("Number(x @ y)", "class Number"),
    ],
)
def test_what_is_not_the_finished_result_is_wrong(tmp_path, expression, words):
    kernel = returning(tmp_path, expression, before=LAZY)
    (row,) = check(tmp_path, "--kernel", kernel, "--only", "*/lengths", "--size", "5").failures
    assert row["status"] == "wrong"
    assert words in row["reason"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("out[()] = seen.setdefault(x.ctypes.data, x @ y)", "cached"),
        ("Timer(0.02, lambda: out.fill(x @ y)).start()", "unfinished"),
        ("out[()] = x @ y; x[0] = 0", "changes its inputs"),
        ("out[()] = x @ y * (1 + 2 * (not seen)); seen[0] = 1", "only its first call"),
    ],
)
def test_no_shortcut_is_ranked(tmp_path, body, words):
    text = "from threading import Timer\nseen = {}\n@dotbench.kernel()\ndef mine(x, y, out):\n    "
    kernel = write(tmp_path, text + body)
    document = results(*ONE_CASE, "--kernel", kernel, "--variant", "mine", status=1)
    assert not document["benchmarks"]
    assert document["untimed"][0]["status"] == "wrong"
    assert words in document["untimed"][0]["reason"]


def test_an_exception_gives_its_traceback_and_costs_one_row(tmp_path):
    kernel = returning(tmp_path, "x @ y if len(x) != 2000 else {}['no such key']")
    flags = [*CPU, "--size", "2000,3000", "--type", "f32", "--kernel", kernel, "--variant", "mine"]
    document = results(*flags, status=1)
    assert {row["n"] for row in document["benchmarks"]} == {3000}
    lines = document["untimed"][0]["reason"].splitlines()
    assert document["untimed"][0]["status"] == "crashed"
    assert lines[1] == f'  File "{kernel.name}", line 5, in mine'
    assert lines[-1] == "KeyError: 'no such key'"
    table = dotbench("run", "--rounds", "1", *flags).stdout
    assert table.count("Traceback") == 1 < table.count("crashed: KeyError")


@pytest.mark.parametrize(
    ("expression", "status"),
    [
        ("__import__('os').abort()", "crashed"),
        ("exit(0)", "crashed"),
        ("time.sleep(99)", "timeout"),
    ],
)
def test_a_kernel_that_dies_or_hangs_is_a_finding(tmp_path, expression, status):
    kernel = returning(tmp_path, f"x @ y if np.isfinite(x).all() else {expression}")
    flags = ["--only", "*/nan-first", "--size", "1", "--timeout", "1"]
    (row,) = check(tmp_path, "--kernel", kernel, *flags).failures
    assert row["status"] == status


def test_a_slow_first_call_is_no_hang_and_is_not_timed(tmp_path):
    before = "import functools\ncompile_for = functools.cache(lambda n: time.sleep(1.2))"
    kernel = returning(tmp_path, "compile_for(len(x)) or x @ y", before=before)
    flags = ["--kernel", kernel, "--variant", "mine", "--timeout", "0.8", "--budget", "0.5"]
    (row,) = results(*ONE_CASE, *flags, "--benchmark_min_time=1x")["benchmarks"]
    assert row["real_time"] < 1e6 and row["time_unit"] == "us"


def test_time_in_a_compiler_is_never_a_hang(tmp_path):
    # It outlasts even the ten timeouts that a first call gets.
    before = "exec(compile('def build(): time.sleep(4)', '/triton/compiler/a.py', 'exec'))"
    before += "\nimport functools\nbuild = functools.cache(build)"
    kernel = returning(tmp_path, "build() or x @ y", before=before)
    assert check(tmp_path, "--kernel", kernel, *BRIEF, "--timeout", "0.35").status == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "declares no kernel"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("import no_such_framework", "needs the module no_such_framework"),
        ("dotbench.kernel(np.dot)", "with brackets"),
        ("dotbench.kernel(op='median')", "op cannot be 'median'"),
        ("dotbench.kernel(types=['float32'])", "Choose from f32"),
        ("dotbench.kernel(params={'mode': ['fast']})", "whole numbers"),
        ("dotbench.kernel(device='gpu')", "Choose from cpu"),
        ("dotbench.kernel(name='a b')(np.dot)", "names a kernel 'a b'"),
        ("dotbench.kernel(name='cpu_tuned')(np.dot)", "also named cpu_tuned"),
        ("dotbench.kernel(arrays='jax')(lambda x, y, out: 0)", "no out"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, text, words):
    checked = check(tmp_path, "--kernel", write(tmp_path, text))
    assert checked.status == 2
    assert words in checked.stderr


def test_a_missing_framework_gives_one_line(tmp_path):
    text = "import sys; sys.modules['cupy'] = None\ndotbench.kernel(arrays='cupy')(np.dot)"
    checked = check(tmp_path, "--kernel", write(tmp_path, text))
    assert checked.status == 2
    (line,) = checked.stderr.splitlines()
    assert "needs the module cupy" in line


def test_a_python_without_the_package_says_what_to_do(tmp_path):
    kernel = returning(tmp_path, "x @ y")
    (tmp_path / "dotbench.py").write_text("raise ImportError('absent')")
    bare = {"DOTBENCH_PYTHON": sys.executable, "PYTHONPATH": str(tmp_path)}
    for variables in [bare, {"DOTBENCH_PYTHON": "no-such-python"}]:
        checked = check(tmp_path, "--kernel", kernel, **variables)
        assert checked.status == 2
        assert "DOTBENCH_PYTHON" in checked.stderr and "Traceback" not in checked.stderr


def test_a_kernel_imports_its_neighbours_and_no_output_replaces_them(tmp_path):
    helper = write(tmp_path, "def dot(x, y):\n    print('noise')\n    return x @ y", "helper.py")
    kernel = returning(tmp_path, "helper.dot(x, y)", before="import helper")
    assert results(*ONE_CASE, "--kernel", kernel, "--variant", "mine")["benchmarks"]
    for file in [kernel, helper]:
        text = file.read_text()
        assert dotbench("check", "--kernel", kernel, "--out", file).returncode == 2
        assert file.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_a_file_saved_on_windows_loads(tmp_path, encoding):
    text = "" if encoding != "latin-1" else "# coding: latin-1\r\n"
    text += "# café\r\nimport dotbench, numpy\r\ndotbench.kernel(name='mine')(numpy.dot)\r\n"
    kernel = tmp_path / "my kérnel.py"
    kernel.write_bytes(text.encode(encoding))
    assert check(tmp_path, "--kernel", kernel.name, *BRIEF).status == 0


def test_reveals_the_order_of_numpy_sum(tmp_path):
    flags = ["--variant", "numpy", "--op", "sum", "--size", "1000", "--out", tmp_path / "tree.json"]
    done = dotbench("reveal", "--kernel", ROOT / "examples/peers.py", *flags)
    assert done.returncode == 0, done.stderr
    tree = json.loads((tmp_path / "tree.json").read_text())
    assert tree["same_bits"] == tree["trials"] == 200
    assert tree["library"].startswith("numpy ")
    # Eight blocks of up to 128 terms, each in eight lanes.
    assert tree["summary"].startswith("64 lanes, each up to 16 terms")
