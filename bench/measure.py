"""Runs commands under a time limit, and takes their time and memory."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Words = Sequence[str | int | Path]

TIME_LIMIT = 60
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}


class Failure(Exception):
    """A command failed or ran out of time, so there is no figure."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak resident size of the largest process
    output: str  # the end of stdout and stderr


@contextmanager
def started(
    command: Words,
    out: int | IO[bytes] = subprocess.DEVNULL,
    err: int | IO[bytes] = subprocess.DEVNULL,
    limit: int = TIME_LIMIT,
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a process group, which is killed at the time limit or when the block is left."""
    words = [str(word) for word in command]
    with subprocess.Popen(
        words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=ENVIRONMENT, process_group=0
    ) as process:

        def kill() -> None:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(limit, kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            kill()


def measure(command: Words, statuses: Sequence[int] = (0,), limit: int = TIME_LIMIT) -> Cost:
    # A direct child's peak would include this interpreter's own, from before its exec.
    with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile() as peak:
        timed = ["time", "--quiet", "--format=%M", "--output", peak.name]
        start = time.perf_counter()
        with started([*timed, *command], log, log, limit) as process:
            process.wait()
            seconds = time.perf_counter() - start
        log.seek(max(0, log.seek(0, os.SEEK_END) - 4096))
        output = log.read().decode(errors="replace")
        kilobytes = peak.read()
    if seconds >= limit:
        raise Failure(f"over {limit} s")
    if process.returncode not in statuses:
        last_line = output.strip().rpartition("\n")[2]
        raise Failure(f"status {process.returncode}: {last_line[:160]}")
    return Cost(seconds, int(kilobytes) / 1024, output)


def fastest(command: Words, runs: int, statuses: Sequence[int] = (0,)) -> Cost:
    return min((measure(command, statuses) for _ in range(runs)), key=lambda cost: cost.seconds)
