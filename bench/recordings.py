"""Whole runs of real programs, each recorded once for all sections."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measure import Cost, Words, measure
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


@cache
def programs(setting: Setting) -> dict[str, Words]:
    return {
        "xz": ["xz", "-1", "-c", headers(setting)],
        "Python": ["python3", "-c", PYTHON % setting.size(200_000)],
        "a tenth of Python": ["python3", "-c", PYTHON % setting.size(20_000)],
        "SQLite": ["sqlite3", ":memory:", SQL % setting.size(100_000)],
        "cc1plus": cc1plus(setting),
        "Perl": ["perl", "-e", PERL % setting.size(200_000)],
        "floating point": setting.program("kernel", setting.size(2000)),
    }


@cache
def recorded(setting: Setting, name: str) -> Recording:
    path = setting.folder / f"{name}.rip"
    quiet = ["sh", "-c", 'exec "$0" "$@" >/dev/null']
    record = setting.ripwalk("record", "-o", path, "--", *programs(setting)[name])
    cost = measure([*quiet, *record], limit=LONG)
    steps = re.findall(r"([\d,]+) steps traced", cost.output)[0]
    return Recording(path, int(steps.replace(",", "")), cost)


@cache
def seconds_to_read(setting: Setting, run: Recording) -> float:
    return measure(setting.ripwalk("stats", run.path), limit=LONG).seconds


def address_of_argc(setting: Setting, run: Recording) -> str:
    """The loader reads it, and nothing touches it after start-up."""
    show = setting.ripwalk("show", run.path, "--steps", "1", "--format", "jsonl")
    lines = subprocess.check_output([str(word) for word in show], stderr=subprocess.DEVNULL)
    step = next(r for r in map(json.loads, lines.splitlines()) if r["type"] == "insn")
    return f"{int(step['regs']['rsp'], 16) + 8:#x}"
