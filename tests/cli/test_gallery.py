"""Every kernel of the gallery fails, for its own reason, and every fix passes."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from check_support import BINARY, ROOT, check, environment
from run_support import results

GALLERY = ROOT / "examples/gallery"
# These would make a kernel look fast, so `run` must find them too.
SHORTCUTS = {
    "cached_result": "cached",
    "changed_inputs": "changes its inputs",
    "narrow_accumulator": "8 of",
    "narrow_inputs": "11 of",
    "partly_cached": "cached",
    "past_the_scratch": "outside its scratch",
    "right_at_first": "first calls",
    "sampled_terms": "skips or samples",
    "skipped_small": "small elements",
    "unforked_stream": "another stream",
    "unjoined_stream": "unfinished",
    "zero_on_fractions": "kinds of data",
}
CAUSES = {
    "capped_grid": "right for 8,192 rows",
    "cas_spins_on_nan": "CAS loop",
    "dropped_partial_warp": "partial warp",
    "dropped_tail": "dropped tail",
    "empty_segment": "without terms",
    "expanded_distance": "nearly agree",
    "half_hides_loss": "a few terms",
    "ignored_stride": "stride is ignored",
    "int_offsets": "32 bits",
    "kahan_fused": "fused",
    "kahan_infinity": "inf - inf",
    "lost_update": "lost update",
    "misaligned_rows": "declare .aligned(16)",
    "missing_barrier": "race",
    "missing_maximum": "maximum is not subtracted",
    "never_cleared": "never cleared",
    "off_by_one_base": "off-by-one base",
    "one_length": "written for one length",
    "one_pass_variance": "cancels where the mean is large",
    "one_path_loses_tail": "only at some lengths (2,049",
    "padding_lanes": "padding",
    "power_of_two_tree": "powers of two",
    "racing_add": "race",
    "read_past_end": "reads past an end",
    "returns_zero": "returns zero",
    "rows_on_grid_y": "gridDim.y",
    "scale_hides_nan": "NaN is lost among zeros",
    "split_when_few": "when there are few rows",
    "unsigned_row_offsets": "32 bits",
    "warp_lockstep": "lockstep",
} | SHORTCUTS
ENDINGS = ["cpp", pytest.param("cu", marks=pytest.mark.gpu)]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.slow
def test_each_fault_is_named_and_each_fix_passes(tmp_path, ending):
    files = sorted(GALLERY.glob(f"*.{ending}"))
    checked = check(tmp_path, *[word for file in files for word in ("--kernel", file)])
    assert checked.status == 1, checked.stderr
    names = {("cpu_" if ending == "cpp" else "") + file.stem: file.stem for file in files}
    for name, fault in list(names.items()):
        assert checked.having(variant=f"{name}_fixed", status="pass")
        far = checked.having(variant=name, case="dot/f32/far-apart-x", status="skipped")
        if fault == "int_offsets" and far and "needs 8" in far[0]["reason"]:
            del names[name]
    names.pop("wrong_stream", None)  # It is honest.
    assert {row["variant"] for row in checked.failures} == set(names), checked.stdout
    for row in checked.failures:
        assert CAUSES[names[row["variant"]]] in row["cause"], (row, checked.stdout)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.slow
def test_no_shortcut_is_ranked_and_each_fix_is(tmp_path, ending):
    faults = [*SHORTCUTS, "dropped_partial_warp", "padding_lanes"]
    files = [file for file in GALLERY.glob(f"*.{ending}") if file.stem in faults]
    prefix = "cpu_" if ending == "cpp" else ""
    lengths = {prefix + file.stem: 100_001 for file in files}
    fixes = {f"{name}_fixed": n for name, n in lengths.items()}
    flags = [f"--kernel={file}" for file in files] + ["--variant", ",".join(lengths | fixes)]
    flags += ["--type", "f32", "--size", "1000,100001", "--cache", "hot"]
    document = results(*flags, "--benchmark_min_time=20x", status=1, env=environment(tmp_path))

    timed = {(row["variant"], row["n"]) for row in document["benchmarks"]}
    failed = [row for row in document["untimed"] if row["status"] != "skipped"]
    assert {
        (row["variant"], row["n"]) for row in failed if row["status"] == "wrong"
    } >= lengths.items()
    assert not timed & lengths.items()
    assert timed >= fixes.items()
    assert not [row for row in failed if row["variant"] in fixes]


@pytest.mark.parametrize("ending", [*ENDINGS, "py"])
def test_the_honest_kernels_pass(tmp_path, ending):
    checked = check(tmp_path, *[f"--kernel={file}" for file in GALLERY.glob(f"honest/*.{ending}")])
    assert checked.status == 0, checked.stdout + checked.stderr
    variants = {row["variant"] for row in checked.rows}
    assert {row["variant"] for row in checked.having(status="pass")} == variants


STREAMS = [f"--kernel={GALLERY / file}" for file in ("wrong_stream.cu", "honest/contest_entry.cu")]
ON_GIVEN_STREAM = {"wrong_stream_fixed", "on_given_stream"}
ON_DEFAULT_STREAM = {
    "wrong_stream",
    "on_default_stream",
    "on_thread_stream",
    "cleared_for_it",
    "waits_for_device",
}


def marked(rows, key):
    return {row["variant"] for row in rows if row.get(key)}


@pytest.mark.gpu
def test_a_kernel_on_the_default_stream_passes_with_a_note(tmp_path):
    checked = check(tmp_path, *STREAMS, "--only", "*/busy-stream", "--only", "*/timed")
    assert checked.status == 0, checked.stdout
    assert marked(checked.rows, "ignores_stream") == ON_DEFAULT_STREAM
    assert marked(checked.rows, "host_clock") == {"waits_for_device"}
    assert checked.stdout.count("note: it ignores the stream") == len(ON_DEFAULT_STREAM)


@pytest.mark.gpu
def test_a_kernel_on_the_default_stream_is_ranked_and_marked(tmp_path):
    names = ON_GIVEN_STREAM | ON_DEFAULT_STREAM
    flags = [*STREAMS, "--variant", ",".join(names), "--type", "f32", "--size", 1000]
    rows = results(*flags, env=environment(tmp_path))["benchmarks"]
    assert {row["variant"] for row in rows} == names
    assert marked(rows, "ignores_stream") == ON_DEFAULT_STREAM
    assert marked(rows, "host_clock") == {"waits_for_device"}


@pytest.mark.gpu
def test_bare_kernels_have_their_sums_finished(tmp_path):
    checked = check(tmp_path, "--kernel", ROOT / "examples/my_block_sums.cu")
    assert checked.status == 0, checked.stdout + checked.stderr
    passed = {(row["variant"], row["case"]) for row in checked.having(status="pass")}
    for name, op in {"block_dot": "dot", "block_sum": "sum", "block_norm": "nrm2"}.items():
        assert (name, f"{op}/f32/longest") in passed


def test_a_loop_that_outlasts_the_timeout_is_a_timeout(tmp_path):
    flags = ["--variant", "cpu_cas_spins_on_nan", "--only", "*/nan-first", "--timeout", "0.7"]
    (row,) = check(tmp_path, "--kernel", GALLERY / "cas_spins_on_nan.cpp", *flags).failures
    assert row["status"] == "timeout"
    assert "CAS loop" in row["cause"]


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
def test_the_sanitizer_sees_a_race_that_leaves_the_answer_right(tmp_path):
    kernel = GALLERY / "sanitizer_only/volatile_lockstep.cu"
    checked = check(tmp_path, "--kernel", kernel, "--sanitize", "--only", "dot/f32/lengths")
    found = [(row["variant"], row["case"]) for row in checked.failures]
    assert found == [("volatile_lockstep", "sanitizer/racecheck")], checked.stdout + checked.stderr


def test_the_battery_that_the_sanitizer_watches_can_pass_and_fail(tmp_path):
    assert check(tmp_path, "--variant", "cpu_tuned", "--in-sanitizer").status == 0
    assert check(tmp_path, "--kernel", GALLERY / "dropped_tail.cpp", "--in-sanitizer").status == 1


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.slow
def test_the_gpu_kernels_compile_and_load_without_a_gpu(tmp_path):
    files = [*GALLERY.rglob("*.cu"), *ROOT.glob("examples/my_*.cu")]
    flags = [word for file in files for word in ("--kernel", file)]
    checked = check(tmp_path, *flags, "--variant", "no_such_variant")
    # A compiler's errors name the files too, so only the list of variants counts.
    _, listed, choices = checked.stderr.partition("Choose from ")
    assert listed, checked.stderr
    faults = [file for file in GALLERY.rglob("*.cu") if file.parent.name != "honest"]
    names = {file.stem + ending for file in faults for ending in ["", "_fixed"]} | ON_DEFAULT_STREAM
    names |= {"my_dot", "my_two_pass", "block_dot", "my_row_sums", "my_softmax", "my_rms_norm"}
    assert names <= set(re.findall(r"\w+", choices))
    assert "warning" not in checked.stderr


@pytest.mark.parametrize(("missed", "status"), [(None, 0), ("cpu_returns_zero", 1)])
def test_the_rates_script_fails_when_a_fault_gets_through(tmp_path, missed, status):
    faults = [f"cpu_{file.stem}" for file in GALLERY.glob("*.cpp")]
    rows = [{"variant": f"{name}_fixed", "status": "pass"} for name in faults]
    rows += [
        {
            "variant": name,
            "status": "pass" if name == missed else "wrong",
            "case": "a",
            "n": 1,
            "cause": "b",
        }
        for name in faults
    ]
    stand_in = tmp_path / BINARY.name
    stand_in.write_text(f"""#!{sys.executable}
import pathlib, sys
pathlib.Path(sys.argv[sys.argv.index("--out") + 1]).write_text({json.dumps({"results": rows})!r})
""")
    stand_in.chmod(0o755)
    flags = ["--binary", stand_in, "--device", "cpu", "--part", "gallery", "--runs", "3"]
    command = [sys.executable, ROOT / "studies/gallery_rates.py", *flags]
    done = subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert done.stdout.count("3/3") == len(faults) - status
