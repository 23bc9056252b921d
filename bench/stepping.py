"""The bare loop, the step engine, and the peers."""

import re
import statistics

from measure import Failure, Words, fastest, measure
from report import JUDGED, Table, at_least, at_most, rate
from setting import DISCARD_JSONL, PLACINGS, Setting


def bare(setting: Setting) -> None:
    table = Table(
        "The bare single-step loop",
        "`PTRACE_SINGLESTEP` and `waitpid`, reading nothing. Multiples of the bare loop are "
        "multiples of the fastest sample here, unless a row says otherwise.",
        ["Tracer and program", "Slowest", "Median", "Fastest"],
    )
    for name, samples in setting.bare_samples.items():
        table.row(name, rate(samples[0]), rate(statistics.median(samples)), rate(samples[-1]))


def stepped(setting: Setting, steps: int) -> Words:
    return setting.run(["--engine", "step", "--max-steps", steps, *DISCARD_JSONL], setting.fib(25))


def step_rate(setting: Setting, placing: Words) -> float:
    steps = setting.size(100_000)
    return steps / measure([*placing, *stepped(setting, steps)]).seconds


def gdb_record_rate(setting: Setting) -> float:
    """Leaves out gdb's start-up, though ripwalk's own is always counted."""
    clock = "shell date +clock=%s.%N"
    script = ["tbreak fib", "run", "record full", clock, "finish", clock, "info record"]
    commands = [word for line in script for word in ("-ex", line)]
    program = setting.fib(10 if setting.quick else 15)
    output = measure(["gdb", "-nx", "-batch", *commands, "--args", *program]).output
    clocks = [float(time) for time in re.findall(r"clock=([0-9.]+)", output)]
    count = re.search(r"Log contains (\d+) instructions", output)
    if not count:
        raise Failure("gdb recorded nothing")
    return int(count[1]) / (clocks[1] - clocks[0])


def step(setting: Setting) -> None:
    def against_bare(placing: Words) -> list[str]:
        pairs = [
            (step_rate(setting, placing), setting.bare_sample(placing))
            for _ in range(setting.runs(3))
        ]
        ours, loop = (statistics.median(rates) for rates in zip(*pairs))
        return [f"{rate(ours)} against {rate(loop)}", *at_least(0.7).judge(ours / loop)]

    def against_gdb() -> list[str]:
        ours, gdb = step_rate(setting, []), gdb_record_rate(setting)
        return [f"{rate(ours)} against {rate(gdb)}", *at_least(3.5).judge(ours / gdb)]

    def memory() -> list[str]:
        small, large = (
            measure(stepped(setting, setting.size(n))).megabytes for n in (30_000, 300_000)
        )
        return [f"{small:.0f} MB, then {large:.0f} MB", *at_most(1.1).judge(large / small)]

    def demo() -> list[str]:
        command = setting.run([], setting.program("call"))
        seconds = statistics.median(measure(command).seconds for _ in range(setting.runs(11)))
        return ["median", *at_most(100, " ms").judge(1000 * seconds)]

    table = Table(
        "The step engine",
        "JSONL of a recursive fib to /dev/null. Each comparison with the bare loop is between "
        "medians of runs that take turns.",
        ["Measure", "Measured", *JUDGED],
    )
    for name, placing in PLACINGS.items():
        table.measured_row(f"Against the bare loop, both {name}", against_bare, placing)
    table.measured_row("Against gdb's `record full`", against_gdb)
    table.measured_row("Memory at ten times the steps", memory)
    table.measured_row("The demo", demo)


def peers(setting: Setting) -> None:
    def cells(records: str, per_second: float) -> list[str]:
        return [records, rate(per_second), f"{per_second / setting.bare_rate:,.1f}x"]

    def whole_run(records: str, tool: Words, n: int) -> list[str]:
        program = setting.fib(12 if setting.quick else n)
        count = setting.count_instructions(["--all", "--last", 1], program)
        return cells(records, count / fastest([*tool, *program], setting.runs(2)).seconds)

    everything = "registers, addresses and values"
    qemu = "qemu-x86_64 -singlestep -d cpu,nochain -D /dev/null"
    lackey = "valgrind --tool=lackey --trace-mem=yes --log-file=/dev/null"
    table = Table(
        "Peers",
        "A recursive fib, sized to keep each tool busy for seconds, with output to /dev/null.",
        ["Tool", "Records", "Instructions", "Times the bare loop"],
    )
    table.measured_row("gdb `record full`", lambda: cells(everything, gdb_record_rate(setting)))
    table.measured_row(f"`{qemu}`", whole_run, "registers", qemu.split(), 20)
    table.measured_row(f"`{lackey}`", whole_run, "addresses", lackey.split(), 24)
    ours = setting.run(["--all", *DISCARD_JSONL], [])
    table.measured_row(
        "`ripwalk run --all`, JSONL", whole_run, everything + ", with names", ours, 31
    )
