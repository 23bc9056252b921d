"""Whole runs of real programs in the store, and questions about the longest."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measure import Cost, Words, fastest, measure
from report import JUDGED, Table, at_least, at_most, rate
from setting import Setting

PYTHON = """
import json
rows = {str(i): [i, i * 0.5, "x" * (i %% 17)] for i in range(%d)}
print(len(json.loads(json.dumps(rows))))
"""
SQL = """
create table t(a, b);
with recursive c(x) as (select 1 union all select x + 1 from c where x < %d)
insert into t select x, hex(x * 7919 %% 100003) from c;
create index i on t(b);
select count(*), max(b) from t where b like '3%%';
"""
CPP = """
#include <map>
#include <string>
#include <vector>
int count(std::vector<std::string>& words) {
  std::map<std::string, int> seen;
  for (auto& word : words) seen[word]++;
  return seen.size();
}
"""
PERL = "my %%h; $h{$_ * 7919 %% 10007} .= $_ for 1..%d; print scalar(sort keys %%h)"
LONG = 600


@dataclass(frozen=True)
class Recording:
    path: Path
    steps: int
    cost: Cost


def cc1plus(setting: Setting) -> Words:
    source = setting.folder / "words.ii"
    text = "int one() { return 1; }" if setting.quick else CPP
    subprocess.run(["g++", "-E", "-xc++", "-", "-o", source], input=text.encode(), check=True)
    program = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    return [program, "-quiet", "-O1", source, "-o", "/dev/null"]


def headers(setting: Setting) -> Path:
    path = setting.folder / "headers"
    text = b"".join(file.read_bytes() for file in sorted(Path("/usr/include/linux").glob("*.h")))
    path.write_bytes(text[: setting.size(3_000_000)])
    return path


def store(setting: Setting) -> None:
    programs: dict[str, Words] = {
        "xz": ["xz", "-1", "-c", headers(setting)],
        "Python": ["python3", "-c", PYTHON % setting.size(200_000)],
        "a tenth of Python": ["python3", "-c", PYTHON % setting.size(20_000)],
        "SQLite": ["sqlite3", ":memory:", SQL % setting.size(100_000)],
        "cc1plus": cc1plus(setting),
        "Perl": ["perl", "-e", PERL % setting.size(200_000)],
        "floating point": setting.program("kernel", setting.size(2000)),
    }

    @cache
    def recorded(name: str) -> Recording:
        path = setting.folder / f"{name}.rip"
        quiet = ["sh", "-c", 'exec "$0" "$@" >/dev/null']
        record = setting.ripwalk("record", "-o", path, "--", *programs[name])
        cost = measure([*quiet, *record], limit=LONG)
        steps = re.findall(r"([\d,]+) steps traced", cost.output)[0]
        return Recording(path, int(steps.replace(",", "")), cost)

    def speed(name: str, floor: int) -> list[str]:
        run = recorded(name)
        per_second = run.steps / run.cost.seconds
        measured = f"{run.steps / 1e6:,.0f}M at {rate(per_second)}"
        return [measured, *at_least(floor).judge(per_second / setting.bare_rate)]

    def size(name: str, bound: float) -> list[str]:
        run = recorded(name)
        total = run.path.stat().st_size
        return [f"{total / 1e6:.1f} MB", *at_most(bound, " B").judge(total / run.steps)]

    def memory() -> list[str]:
        short, long = recorded("a tenth of Python").cost, recorded("Python").cost
        measured = f"{short.megabytes:.0f} MB at a tenth"
        return [measured, *at_most(500, " MB").judge(long.megabytes)]

    def first_write(run: Recording) -> str:
        """Where argc lies. The loader reads it, and nothing touches it after start-up."""
        show = setting.ripwalk("show", run.path, "--steps", "1", "--format", "jsonl")
        lines = subprocess.check_output([str(word) for word in show], stderr=subprocess.DEVNULL)
        step = next(r for r in map(json.loads, lines.splitlines()) if r["type"] == "insn")
        return f"{int(step['regs']['rsp'], 16) + 8:#x}"

    def ask(question: str, name: str) -> float:
        run = recorded(name)
        step = run.steps * 2 // 3
        words: dict[str, Words] = {
            "state": ["state", run.path, step],
            "range": ["show", run.path, "--steps", f"{step}..{step + 100}"],
            "memory": ["state", run.path, step, "--memory", f"{first_write(run)}+8"],
            "why": ["why", run.path, step, f"{first_write(run)}+8"],
        }
        return fastest(setting.ripwalk(*words[question]), setting.runs(3)).seconds

    def answer(question: str, bound: float) -> list[str]:
        measured = f"{ask(question, 'a tenth of Python'):.2f} s at a tenth"
        return [measured, *at_most(bound, " s").judge(ask(question, "Python"))]

    def stats() -> list[str]:
        run = recorded("SQLite")
        per_second = run.steps / measure(setting.ripwalk("stats", run.path), limit=LONG).seconds
        return [rate(per_second), *at_least(2300).judge(per_second / setting.bare_rate)]

    def diff() -> list[str]:
        run = recorded("a tenth of Python")
        cost = measure(setting.ripwalk("diff", run.path, run.path), limit=LONG)
        return [f"{cost.seconds:.1f} s", *at_least(30, "M/s").judge(run.steps / cost.seconds / 1e6)]

    table = Table(
        "The store",
        "`ripwalk record` of whole runs, start-up included, as multiples of the bare loop. "
        "The questions are about a step two thirds into the Python run.",
        ["Measure", "Measured", *JUDGED],
    )
    for name in programs:
        if name == "a tenth of Python":
            continue
        table.measured_row(f"Recording {name}", speed, name, 750 if name == "cc1plus" else 1500)
        table.measured_row("Its size a step", size, name, 2 if name == "floating point" else 0.25)
    table.measured_row("Memory while recording Python", memory)
    table.measured_row("`state`", answer, "state", 0.2)
    table.measured_row("`show` of 100 steps", answer, "range", 0.2)
    table.measured_row("`state` with a word from the first steps", answer, "memory", 0.2)
    table.measured_row("`why` of that word", answer, "why", 2)
    table.measured_row("`stats` of the SQLite run", stats)
    table.measured_row("`diff` of a tenth of Python with itself, pairs", diff)
