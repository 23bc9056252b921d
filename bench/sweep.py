"""Every command and format on unlike programs, at one and ten times the size."""

from collections.abc import Callable
from pathlib import Path

from measure import Failure, Words, measure
from report import Table
from setting import Setting

FORMATS = ["text", "jsonl", "perfetto", "tenet", "folded", "callgrind"]

# Makes a command from the options that record a program, the program, and a trace of it.
Job = Callable[[Words, Words, Path], Words]


def jobs_of(setting: Setting) -> dict[str, Job]:
    def recording(*output: str) -> Job:
        return lambda scope, program, _: setting.run([*scope, *output, "-o", "/dev/null"], program)

    def reading(*words: str) -> Job:
        return lambda _, __, trace: setting.ripwalk(
            *(str(trace) if word == "T" else word for word in words), "-o", "/dev/null"
        )

    return {
        "run -o T.jsonl.zst": lambda scope, program, trace: setting.run(
            [*scope, "-o", trace], program
        ),
        "run, text": recording(),
        "run, jsonl": recording("--format", "jsonl"),
        **{f"show, {name}": reading("show", "T", "--format", name) for name in FORMATS},
        "show --stack": reading("show", "T", "--stack"),
        "show --explain": reading("show", "T", "--explain"),
        "state": reading("state", "T", "end"),
        "why": reading("why", "T", "end", "rax"),
        "stats": reading("stats", "T"),
        "diff": reading("diff", "T", "T"),
    }


def sweep(setting: Setting) -> None:
    programs: dict[str, Words] = {
        "C++ templates": setting.program("containers"),
        "Large C++ binary": ["cmake", "--help-full", setting.folder / "manual"],
        "Interpreter": ["python3", "-c", "pass"],
        "Deep recursion": setting.program("workloads", "descend", 150_000),
        "200 threads": setting.program("workloads", "threads", 200),
        "System calls": setting.program("workloads", "syscalls", 100_000),
    }
    sizes = [setting.size(100_000), setting.size(1_000_000)]

    def cell(name: str, job: Job, program: str) -> str:
        costs = []
        for steps in sizes:
            trace = setting.folder / f"{program}-{steps}.jsonl.zst"
            command = job(["--libs", "--max-steps", steps], programs[program], trace)
            try:
                costs.append(measure(command, (0, 1) if name == "diff" else (0,)))
            except Failure as failure:
                Table.failures += 1
                return f"**failed**: {failure}"
        small, large = costs
        text = f"{small.seconds:.2f}, {large.seconds:.2f} s; {large.megabytes:.0f} MB"
        return f"**{text}**" if large.seconds > 12 * small.seconds else text

    table = Table(
        "Every command, at two sizes",
        f"Seconds for {sizes[0]:,} and {sizes[1]:,} steps with `--libs`, and the memory for the "
        "second. Bold marks time that grows more than twelvefold.",
        ["Command", *programs],
    )
    for name, job in jobs_of(setting).items():
        table.row(f"`{name}`", *(cell(name, job, program) for program in programs))
