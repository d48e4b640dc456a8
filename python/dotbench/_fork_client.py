"""Stands for a worker that _fork_server.py forks: it hands over its files, and ends with it."""

import os
import resource
import select
import signal
import socket
import sys

WORKER_SOCKET = 3
POLL_SECONDS = 0.2


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    program = os.getppid()
    ours, theirs = socket.socketpair()
    with socket.socket(fileno=int(os.environ["DOTBENCH_FORK_SERVER"])) as server, theirs:
        descriptors = [theirs.fileno(), 1, 2, WORKER_SOCKET]
        socket.send_fds(server, ["\n".join(sys.argv[1:3]).encode()], descriptors)
    os.close(WORKER_SOCKET)
    while not select.select([ours], [], [], POLL_SECONDS)[0]:
        if os.getppid() != program:
            return
    code = int(ours.recv(16) or 1)
    if code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code)


if __name__ == "__main__":
    main()
