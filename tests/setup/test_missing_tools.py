import importlib.util
import shutil
import zipfile

import pytest

needs_venv = pytest.mark.skipif(not importlib.util.find_spec("ensurepip"), reason="needs ensurepip")


def write_wheel(folder, name, version, scripts=None):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
        for script, text in (scripts or {}).items():
            entry = zipfile.ZipInfo(f"{name}-{version}.data/scripts/{script}")
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, text)


@pytest.fixture
def lacking_fmt(checkout):
    """A machine whose compiler finds every header but fmt's, and whose apt-get logs and fails."""
    checkout.add_tool("c++", "! grep -q fmt/")
    checkout.add_tool("apt-get", f"echo \"$@\" >>'{checkout.cwd}/apt.log'; exit 100")
    checkout.env.pop("CXX", None)
    return checkout


def test_root_installs_only_the_missing_library_and_says_so(lacking_fmt):
    lacking_fmt.add_tool("id", "echo 0")
    assert "installing Debian packages: libfmt-dev\n" in lacking_fmt.run()
    assert (lacking_fmt.cwd / "apt.log").read_text().endswith("recommends libfmt-dev\n")


def test_a_run_after_the_set_up_asks_apt_for_nothing(lacking_fmt):
    lacking_fmt.add_tool("id", "echo 0")
    lacking_fmt.run("--setup-only")
    (lacking_fmt.cwd / "apt.log").unlink()
    lacking_fmt.run()
    assert not (lacking_fmt.cwd / "apt.log").exists()


def test_other_users_never_call_apt(lacking_fmt):
    lacking_fmt.run()
    assert not (lacking_fmt.cwd / "apt.log").exists()


def test_a_missing_compiler_is_named(checkout):
    assert "no C++ compiler (absent++)" in checkout.run(status=2, CXX="absent++")


def test_a_missing_python_is_named(checkout):
    assert "Python 3.10 or later" in checkout.run(status=2, PYTHON="absent-python")


def test_installed_python_packages_are_used_as_they_are(checkout):
    checkout.require_python_packages(["pytest>=7"])
    assert "installing" not in checkout.run()
    assert not (checkout.root / ".venv").exists()


def test_the_lack_of_bokeh_alone_installs_nothing(checkout):
    checkout.require_python_packages(["pytest>=7", "bokeh>=1000"])
    assert "installing" not in checkout.run()
    assert "--plot summary" in " ".join(checkout.calls("report")[0]["arguments"])


@needs_venv
@pytest.mark.slow
def test_missing_python_packages_go_into_a_virtual_environment_that_then_works_offline(checkout):
    checkout.require_python_packages(["pytest>=1000.10"])
    assert "--setup-only while online" in checkout.run(status=2)

    write_wheel(checkout.cwd, "pytest", "1000.10")
    online = {"PIP_FIND_LINKS": str(checkout.cwd)}
    assert "installing Python packages" in checkout.run("--setup-only", **online)
    assert "installing" not in checkout.run()
    assert checkout.calls("report")[0]["prefix"] == str(checkout.root / ".venv")


@needs_venv
@pytest.mark.slow
def test_a_cmake_that_is_too_old_is_replaced_from_pip(checkout):
    checkout.add_tool("cmake", "echo cmake version 3.22.1")
    with (checkout.root / "pyproject.toml").open("a") as project:
        project.write('cmake = ["cmake>=1000"]\n')
    launcher = f'#!/bin/sh\nexec "{shutil.which("cmake")}" "$@"\n'
    write_wheel(checkout.cwd, "cmake", "1000", scripts={"cmake": launcher})
    checkout.run("--setup-only", PIP_FIND_LINKS=str(checkout.cwd))
    assert "installing" not in checkout.run()
