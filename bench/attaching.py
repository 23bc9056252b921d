"""Coming to a process and leaving it, and the cost of many threads."""

import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from measure import Failure, measure, started
from report import JUDGED, Table, at_most, rate
from setting import DISCARD_JSONL, Setting


def is_traced(pid: int) -> bool:
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


def seconds_to_first_record(setting: Setting, pid: int) -> float:
    command = setting.ripwalk("attach", "--format", "jsonl", "--max-steps", 5000, "-o", "-", pid)
    start = time.perf_counter()
    with started(command, subprocess.PIPE) as ripwalk:
        if not any(b'"type":"insn"' in line for line in ripwalk.stdout or []):
            raise Failure("ripwalk attach recorded nothing")
        seconds = time.perf_counter() - start
        ripwalk.communicate()
    return seconds


def seconds_to_leave(setting: Setting, pid: int) -> float:
    with started(setting.ripwalk("attach", "--max-steps", 0, *DISCARD_JSONL, pid)) as ripwalk:
        time.sleep(0.2)
        if not is_traced(pid):
            raise Failure("ripwalk attach didn't stay")
        start = time.perf_counter()
        ripwalk.send_signal(signal.SIGINT)
        while is_traced(pid):
            time.sleep(0.0001)
        seconds = time.perf_counter() - start
        ripwalk.wait()
    return seconds


def attach(setting: Setting) -> None:
    def latency(take: Callable[[Setting, int], float], bound: int) -> list[str]:
        with started(setting.fib(60)) as target:
            times = [1000 * take(setting, target.pid) for _ in range(setting.runs(9))]
        spread = f"{min(times):.1f} to {max(times):.1f} ms"
        return [spread, *at_most(bound, " ms").judge(statistics.median(times))]

    def threads_rate(kind: str, count: int) -> float:
        steps = setting.size(400_000)
        options = ["--engine", "step", "--from", "share_of_work", "--max-steps", str(steps)]
        program = setting.program("workloads", kind, count)
        return steps / measure(setting.run(options + DISCARD_JSONL, program)).seconds

    def threads_cost(kind: str) -> list[str]:
        one, many = threads_rate("threads", 1), threads_rate(kind, 200)
        return [
            f"{rate(many)} against {rate(one)}",
            *at_most(20, "%").judge(100 * (1 - many / one)),
        ]

    table = Table(
        "Attaching, and threads",
        "Times are medians, on a small process that computes. Threads are single-stepped.",
        ["Measure", "Measured", *JUDGED],
    )
    table.measured_row("From the command to the first record", latency, seconds_to_first_record, 50)
    table.measured_row("From Ctrl-C until the process is free", latency, seconds_to_leave, 10)
    table.measured_row("Steps a second lost to 200 working threads", threads_cost, "threads")
    table.measured_row("Steps a second lost to 200 waiting threads", threads_cost, "waiters")
