"""Programs that call BLAS and CBLAS, under `dotbench with`."""

import platform
import re
import shlex
import shutil
import signal
import sys
import sysconfig
from pathlib import Path

import pytest
from with_support import BINARY, HERE, blas_and_caller, compile_c, run, run_with

LIBRARIES = Path("/usr/lib") / (sysconfig.get_config_var("MULTIARCH") or "")
REFERENCE, OPENBLAS = LIBRARIES / "blas/libblas.so.3", LIBRARIES / "openblas-pthread/libblas.so.3"
ROUTINES = {
    "s": ["sdot", "snrm2", "sasum", "isamax"],
    "d": ["ddot", "dnrm2", "dasum", "idamax"],
    "c": ["cdotu", "cdotc", "scnrm2", "scasum", "icamax"],
    "z": ["zdotu", "zdotc", "dznrm2", "dzasum", "izamax"],
}
LINKINGS = ["-Wl,-z,lazy", "-Wl,-z,now"]
if platform.machine() == "x86_64":
    LINKINGS += ["-fno-plt", "-Wl,-z,ibtplt"]
EXACT, EMPTY = "6 6 6-6i 3\n", "the vector is empty"
NOT_FINITE = "it met NaN or infinity, on which libraries differ"


def cblas_name(name):
    return f"cblas_{name}_sub" if name[-4:] in ("dotu", "dotc") else f"cblas_{name}"


def need(path):
    if not path.exists():
        pytest.skip(f"needs {path}")
    return path


def load_and_call(*libraries, mode="RTLD_LOCAL"):
    """A command that loads libraries as Python loads extensions, and then calls each one's main."""
    code = f"import ctypes, sys; [c.main() for c in [ctypes.CDLL(p, ctypes.{mode})"
    return [sys.executable, "-c", code + " for p in sys.argv[1:]]]", *libraries]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("interface", ["fortran", "c"])
@pytest.mark.parametrize("letter", ROUTINES)
@pytest.mark.parametrize(
    ("testers", "blas"), [("blas", "blas"), ("blas", "openblas-pthread"), ("blas64", "blas64")]
)
def test_netlibs_testers_pass(testers, blas, letter, interface, exact):
    name = f"xblat1{letter}" if interface == "fortran" else f"x{letter}cblat1"
    tester = need(LIBRARIES / testers / name)
    done = run_with(tester, exact=exact, variables={"LD_LIBRARY_PATH": str(need(LIBRARIES / blas))})
    # They exit with 0 after a failure too.
    assert "FAIL" not in done.stdout
    assert done.stderr.startswith("dotbench with: ")  # No note of floating-point exceptions.
    assert done.stdout.count("- PASS -") == done.stdout.count("Test of subprogram") >= 10
    names = [n + "_" if interface == "fortran" else cblas_name(n) for n in ROUTINES[letter]]
    assert set(names) <= set(done.served), done.stderr
    assert {reason for _, reason in done.passed_on} == {EMPTY}


@pytest.mark.parametrize("blas", [REFERENCE, OPENBLAS])
def test_every_routine_is_correctly_rounded(blas):
    done = run_with(sys.executable, HERE / "every_routine.py", need(blas))
    assert (done.status, done.passed_on) == (0, {}), done.stderr
    names = [name for names in ROUTINES.values() for name in names]
    calls = {name: 24 if "dot" in name else 12 for name in names}
    assert done.served == {f(n): calls[n] for n in names for f in ("{}_".format, cblas_name)}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("blas", [REFERENCE, OPENBLAS])
def test_no_nan_and_no_flag_of_the_programs_library_is_hidden(blas, exact):
    command = sys.executable, HERE / "special_values.py", need(blas)
    alone, done = run(*command), run_with(*command, exact=exact)
    assert (alone.status, done.status) == (0, 0), alone.stderr + done.stderr
    assert done.stdout.splitlines() == alone.stdout.splitlines()
    assert {reason for _, reason in done.passed_on} == {NOT_FINITE}
    assert len(done.served) == 2 * sum(map(len, ROUTINES.values()))


def test_an_exact_result_replaces_an_overflow_that_only_the_order_caused():
    code = """if True:
        import ctypes as c, sys
        c.CDLL(sys.argv[1], c.RTLD_GLOBAL)
        dot, three = c.CDLL(None).cblas_ddot, c.c_double * 3
        dot.restype = c.c_double
        print(dot(3, three(1e308, 1e308, -1e308), 1, three(1, 1, 1), 1))"""
    command = sys.executable, "-c", code, need(REFERENCE)
    assert (run(*command).stdout, run_with(*command).stdout) == ("inf\n", "1e+308\n")


@pytest.mark.parametrize("width", ["", "-DWIDE"])
@pytest.mark.parametrize("returns", ["", "-DRESULT_FIRST", "-DRESULT_FIRST -DDOUBLE_FOR_FLOAT"])
def test_each_convention_is_served_and_passed_on(tmp_path, width, returns):
    caller = blas_and_caller(tmp_path, "-DEMPTY=9", *width.split(), *returns.split())
    rest = "9 9 9+0i 0\n" + ("7 7 0\n" if width else "")
    assert run(caller).stdout == "0 0 0+0i 3\n" + rest
    done = run_with(caller)
    assert done.stdout == EXACT + rest
    dots = 2 if width else 1
    assert done.served == {"sdot_": dots, "cblas_sdot": dots, "zdotc_": 1, "isamax_": 1}
    assert done.passed_on["sdot_", EMPTY] == dots  # Not the one that cblas_sdot makes.


def test_routines_that_only_share_the_names_are_passed_on(tmp_path):
    caller = blas_and_caller(tmp_path, "-DFACTOR=3", "-DEMPTY=9")
    done = run_with(caller)
    assert (done.stdout, done.served) == (run(caller).stdout, {})
    assert "calling convention that we do not know" in done.stderr


def test_a_library_whose_floats_are_doubles_is_passed_on(tmp_path):
    declaration = "double sdot_(int* n, double* x, int* incx, double* y, int* incy)"
    body = "{ double s = 0; for (int i = 0; i < *n; ++i) s += x[i] * y[i]; return s; }"
    (tmp_path / "blas.c").write_text(declaration + body)
    main = (
        "int main() { double x[] = {1, 2, 3}; int n = 3, k = 1; return sdot_(&n, x, &k, x, &k); }"
    )
    (tmp_path / "main.c").write_text(f"{declaration}; {main}")
    blas = compile_c(tmp_path / "blas.c", tmp_path / "libblas.so", "-shared")
    done = run_with(compile_c(tmp_path / "main.c", tmp_path / "main", blas))
    assert (done.status, done.served) == (14, {})


@pytest.mark.parametrize("linking", LINKINGS)
def test_each_local_library_keeps_its_own_blas(tmp_path, linking):
    first = blas_and_caller(tmp_path / "a", "-DEMPTY=1", linking, shared=True)
    flags = "-DEMPTY=2", "-DWIDE", "-DRESULT_FIRST", linking
    second = blas_and_caller(tmp_path / "b", *flags, shared=True)
    done = run_with(*load_and_call(first, second))
    assert done.stdout == f"{EXACT}1 1 1+0i 0\n{EXACT}2 2 2+0i 0\n7 7 0\n"


def test_a_later_global_blas_of_another_width_does_not_take_a_librarys_calls(tmp_path):
    narrow = blas_and_caller(tmp_path / "a", "-DEMPTY=1", shared=True)
    wide = compile_c("small_blas.c", tmp_path / "wide.so", "-shared", "-DWIDE")
    code = "import sys; from ctypes import *; c = CDLL(sys.argv[1]); CDLL(sys.argv[2], RTLD_GLOBAL)"
    done = run_with(sys.executable, "-c", code + "; c.main()", narrow, wide)
    assert done.stdout == f"{EXACT}1 1 1+0i 0\n"


def test_a_call_that_could_be_for_either_width_stops_the_program(tmp_path):
    narrow = compile_c("small_blas.c", tmp_path / "narrow.so", "-shared")
    wide = compile_c("small_blas.c", tmp_path / "wide.so", "-shared", "-DWIDE")
    code = """if True:
        import sys, ctypes
        for path in sys.argv[1:]:
            ctypes.CDLL(path)
            print(ctypes.CDLL(None).isamax_(*[ctypes.byref(ctypes.c_int64(1))] * 3), flush=True)"""
    done = run_with(sys.executable, "-c", code, narrow, wide)
    assert (done.status, done.stdout) == (127, "1\n")
    assert "two libraries whose isamax_ take different arguments" in done.stderr


def test_a_call_with_no_library_behind_it_stops_the_program():
    done = run_with(sys.executable, "-c", "import ctypes; ctypes.CDLL(None).ddot_()")
    assert (done.status, "calls ddot_, but loaded no library" in done.stderr) == (127, True)
    assert "saw no call" not in done.stderr


@pytest.mark.parametrize("width", ["-DNARROW", "-DWIDE"])
@pytest.mark.parametrize("by_pointer", [0, 1])
def test_a_tail_call_is_not_taken_for_one_by_the_library_before_it(tmp_path, by_pointer, width):
    def library(name, width, *more):
        blas = compile_c("small_blas.c", tmp_path / f"{name}_blas.so", "-shared", width)
        flags = "-shared", "-O2", width, blas, *more
        return compile_c("tail_call.c", tmp_path / f"{name}.so", *flags)

    wrapper = library("wrapper", "-DNARROW", "-DWRAPPER")
    caller = library("caller", width, f"-DBY_POINTER={by_pointer}", wrapper)
    done = run_with(*load_and_call(caller))
    assert (done.status, done.stdout) == ((127, "1\n") if width == "-DWIDE" else (0, "1\n14\n"))


@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}], ids=str)
def test_openmps_binding_does_not_reach_the_programs_threads(tmp_path, binding):
    program = compile_c("own_processors.c", tmp_path / "program", need(REFERENCE), "-pthread")
    done = run_with(program, variables=binding | {"OMP_NUM_THREADS": "2"})
    assert (done.status, done.served) == (0, {"cblas_ddot": 2})


@pytest.mark.parametrize("shared", [False, True])
def test_a_blas_in_ld_preload_stays_behind_ours(tmp_path, shared):
    caller = blas_and_caller(tmp_path, "-DEMPTY=1", shared=shared)
    other = compile_c("small_blas.c", tmp_path / "other.so", "-shared", "-DEMPTY=2")
    command = load_and_call(caller) if shared else [caller]
    assert run_with(*command, variables={"LD_PRELOAD": str(other)}).stdout == EXACT + "2 2 2+0i 0\n"


def test_a_program_with_address_sanitizer_starts(tmp_path):
    if run("cc", "-print-file-name=libasan.so").stdout.strip() == "libasan.so":
        pytest.skip("needs libasan")
    caller = blas_and_caller(tmp_path, "-fsanitize=address")
    done = run_with(caller, variables={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (done.status, done.stdout) == (0, EXACT + "0 0 0+0i 0\n"), done.stderr


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_lapacks_own_calls_are_served(tmp_path):
    lapack = need(LIBRARIES / "liblapack.so.3")
    assert run("gfortran", HERE / "least_squares.f90", lapack, cwd=tmp_path).status == 0
    done = run_with(tmp_path / "a.out")
    assert (done.stdout, done.served) == ("0 3.0000000000 2.0000000000\n", {"dnrm2_": 2})


@pytest.fixture(scope="module")
def busy_caller(tmp_path_factory):
    program = tmp_path_factory.mktemp("busy") / "caller"
    return compile_c("busy_caller.c", program, need(REFERENCE), "-pthread", "-lm")


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("how", "calls"),
    [("threads", 8001), ("fork", 2), ("exec", 2), ("kill", 1), ("atexit", 2), ("traps", 2)],
)
def test_every_call_is_right_and_counted(busy_caller, how, calls, exact):
    done = run_with(busy_caller, how, exact=exact, variables={"OMP_NUM_THREADS": "2"})
    assert done.status == (-signal.SIGKILL if how == "kill" else 0), done.stderr
    assert done.served["cblas_ddot"] == calls


def test_the_summary_gives_the_lengths_and_a_command_that_runs(busy_caller):
    assert re.search(r"cblas_ddot +f64 +CPU +2  5, 2\^17\n", run_with(busy_caller, "atexit").stderr)
    summary = run_with(busy_caller, "threads").stderr
    assert re.search(r"cblas_ddot +f64 +CPU +8001  1 to 2\^17\n", summary)
    command = summary.splitlines()[-1].strip()
    assert command == "dotbench run --device cpu --op dot --type f64 --size 255,511,1000,2^17"
    listed = run(BINARY, *shlex.split(command)[1:], "--benchmark_list_tests")
    assert (listed.status, "cpu_exact" in listed.stdout) == (0, True)


@pytest.mark.parametrize("name", ["plain", "a b", "a:b", "$LIB"])
def test_it_works_from_any_prefix(tmp_path, name):
    assert run("cmake", "--install", BINARY.parent, "--prefix", tmp_path / "prefix").status == 0
    binary = (tmp_path / "prefix").rename(tmp_path / name) / "bin/dotbench"
    caller = blas_and_caller(tmp_path)
    done = run_with("sh", "-c", 'cd / && "$0" && true', caller, binary=binary)
    assert done.stdout.startswith(EXACT), done.stderr


def test_if_our_kernels_cannot_be_loaded_the_calls_are_passed_on(tmp_path):
    binary = shutil.copy(BINARY, tmp_path)
    caller = blas_and_caller(tmp_path / "caller")
    missing = run_with(caller, binary=binary)
    assert (missing.status, "needs libdotbench_preload.so" in missing.stderr) == (2, True)

    shutil.copy(BINARY.with_name("libdotbench_preload.so"), tmp_path)
    (tmp_path / "libdotbench.so").write_text("not a library")
    done = run_with(caller, binary=binary)
    assert (done.stdout, done.served) == (run(caller).stdout, {})
    assert re.search("The first failure: .*libdotbench.so", done.stderr)


def test_a_build_folder_gets_its_libraries_at_the_first_use(tmp_path):
    binary, build = shutil.copy(BINARY, tmp_path), tmp_path / "dotbench-build"
    (tmp_path / "include/dotbench").mkdir(parents=True)
    build.write_text("#!/bin/sh\necho the compiler broke; exit 2\n")
    build.chmod(0o755)
    failed = run_with("true", binary=binary)
    assert (failed.status, "the compiler broke" in failed.stderr) == (2, True)

    libraries = shlex.join(map(str, BINARY.parent.glob("libdotbench*.so")))
    build.write_text(f'#!/bin/sh\ncd "${{0%/*}}"; echo "$@" | tee -a log; ln -s {libraries} .\n')
    caller = blas_and_caller(tmp_path / "caller")
    assert {run_with(caller, binary=binary).stdout for _ in range(2)} == {EXACT + "0 0 0+0i 0\n"}
    assert (tmp_path / "log").read_text() == "with\n"


def test_the_preloaded_library_brings_in_only_the_c_library():
    headers = run("readelf", "--dynamic", BINARY.with_name("libdotbench_preload.so")).stdout
    needed = set(re.findall(r"Shared library: \[lib(\w+)", headers))
    assert {"c"} <= needed <= {"c", "dl", "pthread"}


def test_each_release_of_cublas_gets_the_calls_that_we_cannot_run(tmp_path):
    callers = []
    for release in (12, 13):
        library = tmp_path / f"libcublas.so.{release}"
        versioned = f"-Wl,-soname,{library.name},--default-symver"
        compile_c(
            "small_cublas.c", library, "-shared", "-DLIBRARY", f"-DRELEASE={release}", versioned
        )
        caller = tmp_path / f"caller{release}.so"
        callers.append(
            compile_c("small_cublas.c", caller, "-shared", library, f"-Wl,-rpath,{tmp_path}")
        )
    for mode in ["RTLD_LOCAL", "RTLD_GLOBAL"]:
        done = run_with(*load_and_call(*callers, mode=mode), variables={"CUDA_VISIBLE_DEVICES": ""})
        assert done.stdout == "12 123 1\n13 123 1\n"
        assert done.passed_on == {
            ("cublasSdot_v2", "we could not run it"): 2,
            ("cublasSdot_v2", "the handle is not valid"): 2,
        }
