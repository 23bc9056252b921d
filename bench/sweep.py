"""Every command and format on real programs, at one and ten times the size."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Cost, Failure, Words, measure
from real_programs import PROGRAMS, Program
from report import Table
from setting import Setting

FORMATS = ["text", "jsonl", "perfetto", "tenet", "folded", "callgrind"]
DISCARD = ["-o", "/dev/null"]
LONG = 300


@dataclass
class Run:
    program: Program
    store: Path
    steps: int = 0

    @property
    def jsonl(self) -> Path:
        return self.store.with_suffix(".jsonl.zst")

    def part(self, share: int) -> Words:
        """One step in `share`, from the middle."""
        return ["--steps", f"{self.steps // 2}..{self.steps // 2 + self.steps // share}"]


def jobs_of(setting: Setting) -> dict[str, Callable[[Run], Words]]:
    ripwalk = setting.ripwalk

    def under(*tool: str | int | Path) -> Callable[[Run], Words]:
        return lambda run: [*run.program.beside, *tool, *run.program.words]

    def show(*options: str) -> Callable[[Run], Words]:
        return lambda run: ripwalk("show", run.store, *options, *DISCARD)

    def show_part(share: int, *options: str) -> Callable[[Run], Words]:
        return lambda run: ripwalk("show", run.store, *run.part(share), *options, *DISCARD)

    backwards = ["-batch", "-ex", "goto end", "-ex", "reverse-stepi 1000", "-ex", "bt"]
    return {
        "Baseline: the native run": under(),
        "Baseline: callgrind": under(
            "valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"
        ),
        "`record`": lambda run: under(*ripwalk("record", "-o", run.store, "--"))(run),
        "`run --all`, text": under(*ripwalk("run", "--all", *DISCARD, "--")),
        "`run --all`, jsonl": under(*ripwalk("run", "--all", "--format", "jsonl", *DISCARD, "--")),
        **{f"`show`, {name}": show("--format", name) for name in FORMATS},
        "`show --explain` of 1/10": show_part(10, "--explain"),
        "`show --stack` of 1/100": show_part(100, "--stack"),
        "`show` of 1/2000, html": show_part(2000, "--format", "html"),
        "`state`": lambda run: ripwalk("state", run.store, run.steps * 2 // 3),
        "`why rbx`": lambda run: ripwalk("why", run.store, run.steps * 2 // 3, "rbx"),
        "`stats`": lambda run: ripwalk("stats", run.store),
        "`diff` with itself": lambda run: ripwalk("diff", run.store, run.store),
        "`replay`, 1,000 steps back": lambda run: ripwalk("replay", run.store, "--", *backwards),
        "`show` of 1/20 into J": lambda run: ripwalk(
            "show", run.store, *run.part(20), "-o", run.jsonl
        ),
        "Baseline: `zstd -t J`": lambda run: ["zstd", "-t", run.jsonl],
        "`stats J`": lambda run: ripwalk("stats", run.jsonl),
        "`why J end rbx`": lambda run: ripwalk("why", run.jsonl, "end", "rbx"),
    }


def cost_of(job: Callable[[Run], Words], run: Run) -> Cost:
    cost = measure(job(run), limit=LONG)
    if run.steps == 0 and run.store.exists():
        run.steps = int(re.findall(r"([\d,]+) steps traced", cost.output)[0].replace(",", ""))
    return cost


def sweep(setting: Setting) -> None:
    runs = {
        name: [
            Run(make(setting.folder, size), setting.folder / f"{name}-{index}.rip")
            for index, size in enumerate([1, setting.size(10)])
        ]
        for name, make in PROGRAMS.items()
    }
    peaks = dict.fromkeys(PROGRAMS, 0.0)

    def cell(job: Callable[[Run], Words], program: str) -> str:
        try:
            small, large = (cost_of(job, run) for run in runs[program])
        except Failure as failure:
            Table.failures += 1
            return f"**failed**: {failure}"
        peaks[program] = max(peaks[program], large.megabytes)
        return f"{small.seconds:.2f}/{large.seconds:.2f}"

    table = Table(
        "Every command, at two sizes",
        "Seconds for a small input, and for one that is ten times as large. "
        "J is a `.jsonl.zst` file.",
        ["Command", *PROGRAMS],
    )
    for name, job in jobs_of(setting).items():
        table.row(name, *(cell(job, program) for program in PROGRAMS))
    table.row(
        "Millions of steps",
        *("/".join(f"{run.steps / 1e6:.0f}" for run in pair) for pair in runs.values()),
    )
    table.row(
        "Bytes a step in the store",
        *(
            "/".join(f"{run.store.stat().st_size / run.steps:.3f}" for run in pair)
            for pair in runs.values()
        ),
    )
    table.row("Most memory, in MB", *(f"{peak:.0f}" for peak in peaks.values()))
