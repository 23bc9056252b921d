"""Reading and comparing JSONL traces."""

from functools import cache
from pathlib import Path

from measure import Cost, fastest, measure
from report import JUDGED, Table, at_least, at_most, rate
from setting import Setting

DIFFERENT = (1,)


def read(setting: Setting) -> None:
    large = setting.size(20_000_000)
    small = large // 10

    @cache
    def saved(steps: int, suffix: str = ".jsonl.zst", kind: str = "fib") -> Path:
        path = setting.folder / f"{kind}-{steps}{suffix}"
        program = setting.fib(31) if kind == "fib" else setting.program("workloads", kind, steps)
        measure(setting.run(["--max-steps", steps, "-o", path], program))
        return path

    @cache
    def only_reading(trace: Path, steps: int) -> Cost:
        last_step = setting.ripwalk("show", "--steps", f"{steps - 1}..", trace)
        return fastest(last_step, setting.runs(2))

    def speed(steps: int, cost: Cost, millions: int) -> list[str]:
        measured = f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
        return [measured, *at_least(millions, "M/s").judge(steps / cost.seconds / 1e6)]

    def reading(steps: int, suffix: str) -> list[str]:
        return speed(steps, only_reading(saved(steps, suffix), steps), 3)

    def jq() -> list[str]:
        steps = small // 10
        return [
            rate(steps / measure(["jq", "-c", ".", saved(steps, ".jsonl")]).seconds),
            "",
            "",
            "",
        ]

    @cache
    def equal(steps: int) -> Cost:
        # Both were cut at the same step, which diff may count as a difference.
        return measure(setting.ripwalk("diff", saved(steps), saved(steps)), (0, 1))

    @cache
    def parted(steps: int) -> Cost:
        other = saved(steps, kind="count")
        return measure(setting.ripwalk("diff", saved(steps), other), DIFFERENT)

    def growth(first: Cost, second: Cost) -> list[str]:
        measured = f"{first.seconds:.2f} s, then {second.seconds:.2f} s"
        return [measured, *at_most(12).judge(second.seconds / first.seconds)]

    def memory(bound: int, *costs: Cost) -> list[str]:
        return ["", *at_most(bound, " MB").judge(max(cost.megabytes for cost in costs))]

    table = Table(
        "JSONL traces",
        f"Traces of a recursive fib: {large:,} steps as `.jsonl.zst`, and {small:,} as `.jsonl`. "
        "Reading is `show` of the last step alone.",
        ["Measure", "Measured", *JUDGED],
    )
    table.measured_row("Reading `.jsonl`", reading, small, ".jsonl")
    table.measured_row("Reading `.jsonl.zst`", reading, large, ".jsonl.zst")
    table.measured_row("`jq -c .`", jq)
    table.measured_row("`diff` of equal traces, pairs", lambda: speed(large, equal(large), 2))
    table.measured_row(
        "`diff` of equal traces, ten times the size", lambda: growth(equal(small), equal(large))
    )
    table.measured_row(
        "`diff` of traces that never meet again, the same",
        lambda: growth(parted(small), parted(large)),
    )
    table.measured_row("`diff`, memory", lambda: memory(300, equal(large), parted(large)))
