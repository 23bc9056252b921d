"""The page: making it, opening it and jumping around in it."""

import shutil
from functools import cache
from pathlib import Path

from measure import Words, measure
from report import JUDGED, Table, at_most
from setting import Setting

REFUSED = (125,)


def page(setting: Setting) -> None:
    steps = setting.size(200_000)
    jumps = setting.size(100)
    traces: dict[str, tuple[Words, Words]] = {
        "fib": ([], setting.fib(25)),
        "A linked list": ([], setting.program("workloads", "list", steps // 20)),
        "Deep recursion": ([], setting.program("workloads", "descend", steps // 12)),
        "`ls -l`": (["--all"], ["ls", "-l", setting.big_folder]),
    }

    def path_of(name: str) -> Path:
        return setting.folder / f"page-{list(traces).index(name)}.html"

    def making(name: str) -> list[str]:
        options, program = traces[name]
        cost = measure(setting.run([*options, "--max-steps", steps, "-o", path_of(name)], program))
        size = path_of(name).stat().st_size / 1e6
        return [f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB, a {size:.1f} MB file", "", "", ""]

    @cache
    def milliseconds(name: str) -> list[float]:
        timer = Path(__file__).with_name("page_timing.js")
        output = measure([shutil.which("node") or "node", timer, path_of(name), jumps]).output
        return [float(word) for word in output.split()]

    def opening(name: str) -> list[str]:
        return ["", *at_most(2, " s").judge(milliseconds(name)[0] / 1000)]

    def jumping(name: str) -> list[str]:
        times = sorted(milliseconds(name)[1:])
        return [f"median {times[jumps // 2]:.0f} ms", *at_most(50, " ms").judge(times[-1])]

    def refusing() -> list[str]:
        command = setting.run(["-o", setting.folder / "long.html"], setting.fib(24))
        return [f"{measure(command, REFUSED).seconds:.2f} s", "", "", ""]

    table = Table(
        "The page",
        f"Pages of {steps:,} steps in headless Chromium without a GPU, at 1280x720. A time ends "
        f"when the frame has been drawn; the {jumps} jumps are spread over the trace.",
        ["Measure", "Measured", *JUDGED],
    )
    for name in traces:
        table.measured_row(f"{name}: tracing and making it", making, name)
        table.measured_row(f"{name}: opening", opening, name)
        table.measured_row(f"{name}: the slowest jump", jumping, name)
    table.measured_row("Refusing a trace that is too long", refusing)
