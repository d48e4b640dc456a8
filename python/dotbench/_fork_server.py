"""Forks the program's workers from a process that has imported the framework, which takes seconds.

That process is a fork of the caller, where forking is safe. Otherwise it is a new Python, which is
kept for later calls. The program starts _fork_client.py in place of each worker.
"""

import atexit
import contextlib
import faulthandler
import fcntl
import gc
import importlib
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

WORKER_DESCRIPTORS = (1, 2, 3)  # Its output, its errors and its line to the program.
POLL_SECONDS = 0.005
# They start no thread and open no GPU until they are used.
PRELOADED = ("torch", "triton", "jax")


class NewPython(NamedTuple):
    purpose: Any  # What it was started for.
    process: subprocess.Popen[bytes]
    requests: socket.socket

    def end(self) -> None:
        self.requests.close()
        self.process.kill()
        self.process.wait()


# Those that no call is using. Each serves one worker at a time, so calls cannot share one.
_idle: list[NewPython] = []


def _above_the_workers(descriptor: int) -> int:
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, max(WORKER_DESCRIPTORS) + 1)
    os.close(descriptor)
    return moved


def _socket_pair() -> list[socket.socket]:
    ends = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    return [socket.socket(fileno=_above_the_workers(end.detach())) for end in ends]


def _become_worker(version_and_commit: list[str], descriptors: list[int]) -> NoReturn:
    try:
        for given, own in zip(descriptors, WORKER_DESCRIPTORS, strict=True):
            os.dup2(given, own)
            os.close(given)
        sys.stdout = sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
        for name in [name for name in os.environ if name.startswith("BENCHMARK_")]:
            del os.environ[name]
        importlib.invalidate_caches()
        importlib.import_module("dotbench._worker").main(*version_and_commit)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _wait_for(worker: int, client: int) -> int:
    """Its exit code. The program ends a worker that hangs by ending the client."""
    while not (ended := os.waitpid(worker, os.WNOHANG))[0]:
        if select.select([client], [], [], POLL_SECONDS)[0]:
            os.kill(worker, signal.SIGKILL)
            ended = os.waitpid(worker, 0)
            break
    return os.waitstatus_to_exitcode(ended[1])


def serve(requests: socket.socket) -> NoReturn:
    """One worker at a time, until the other end of the socket is closed."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        faulthandler.disable()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        gc.freeze()  # A worker then copies fewer pages, and closes none of the caller's files.
        while (request := socket.recv_fds(requests, 1024, len(WORKER_DESCRIPTORS) + 1))[0]:
            client, *descriptors = map(_above_the_workers, request[1])
            if (worker := os.fork()) == 0:
                os.close(client)
                requests.close()
                _become_worker(request[0].decode().split("\n"), descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            with contextlib.suppress(OSError):
                os.write(client, str(_wait_for(worker, client)).encode())
            os.close(client)
    finally:
        os._exit(0)


def main() -> NoReturn:
    descriptor, *modules = sys.argv[1:]
    for module in [*modules, "dotbench._worker"]:
        with contextlib.suppress(Exception):  # The worker tries again, and reports it.
            importlib.import_module(module)
    serve(socket.socket(fileno=int(descriptor)))


def _has_opened_a_gpu() -> bool:
    files = (os.path.realpath(each) for each in Path("/proc/self/fd").iterdir())
    return any(file.startswith(("/dev/nvidia", "/dev/dxg")) for file in files)


def _fork_of_this_process() -> tuple[int, socket.socket] | None:
    """A fork has no GPU and no other thread, and would wait for ever for the threads of a pool."""
    if threading.active_count() > 1 or _has_opened_a_gpu():
        return None
    ours, theirs = _socket_pair()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They warn of threads, which are counted below.
        server = os.fork()
    if server == 0:
        ours.close()
        serve(theirs)
    theirs.close()
    # Only now, since NumPy's BLAS ends its own threads at a fork.
    if len(list(Path("/proc/self/task").iterdir())) == 1:
        return server, ours
    ours.close()
    os.kill(server, signal.SIGKILL)
    os.waitpid(server, 0)
    return None


def _idle_pythons() -> Iterator[NewPython]:
    """Takes each out of the list, which other threads may be changing."""
    with contextlib.suppress(IndexError):
        while True:
            yield _idle.pop()


@atexit.register
def _end_idle_pythons() -> None:
    for python in _idle_pythons():
        python.end()


def _new_python(environment: Mapping[str, str], modules: list[str]) -> NewPython:
    purpose = dict(environment), Path.cwd(), modules
    for python in _idle_pythons():
        if python.purpose == purpose and python.process.poll() is None:
            return python
        python.end()
    ours, theirs = _socket_pair()
    with theirs:
        script = f"from {__name__} import main; main()"
        process = subprocess.Popen(
            [sys.executable, "-c", script, str(theirs.fileno()), *modules],
            env=environment,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    return NewPython(purpose, process, ours)


@contextlib.contextmanager
def _server(environment: Mapping[str, str], modules: list[str]) -> Iterator[socket.socket]:
    if forked := _fork_of_this_process():
        server, requests = forked
        try:
            yield requests
        finally:
            requests.close()
            os.kill(server, signal.SIGKILL)
            os.waitpid(server, 0)
    else:
        python = _new_python(environment, modules)
        try:
            yield python.requests
        finally:
            _idle.append(python)


@contextlib.contextmanager
def serving(environment: Mapping[str, str], arrays: str) -> Iterator[tuple[dict[str, str], int]]:
    """The environment with which the program forks its workers, and a descriptor that it needs."""
    wanted = {arrays, *(["triton"] if "triton" in sys.modules else [])}
    with _server(environment, [module for module in PRELOADED if module in wanted]) as requests:
        client = {
            "DOTBENCH_FORK_CLIENT": str(Path(__file__).with_name("_fork_client.py")),
            "DOTBENCH_FORK_SERVER": str(requests.fileno()),
        }
        yield {**environment, **client}, requests.fileno()
