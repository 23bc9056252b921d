"""How often `ripwalk diff --run` names the edited line first, over seeded edits of a C file.

    python3 bench/edits.py --edit cJSON.c --link 'test.o -lm' --count 40

It is run in the program's folder, which it leaves as it is. Edits that don't compile, don't end or
don't change the output are passed over.
"""

import argparse
import json
import random
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

OPERATORS = {" + ": " - ", " - ": " + ", " * ": " + ", " += ": " -= ", " | ": " & ", " << ": " >> "}
CONDITIONS = {" < ": " <= ", " > ": " >= ", " <= ": " < ", " >= ": " > ", " == ": " != "}
CONDITIONS |= {" != ": " == ", " && ": " || ", " || ": " && "}
STATEMENT = r"^\s+(?!return|goto)[\w*>.\[\]()-]+(\(.*\)| [-+|]?= .*|\+\+|--);\n"

# By kind: a pattern, and what replaces it.
EDITS = {
    "constant": [(r"(?<![\w.%\\])\d+(?![\w.])", "(\\g<0> + 1)")],
    "operator": [(re.escape(old), new) for old, new in OPERATORS.items()],
    "condition": [(re.escape(old), new) for old, new in CONDITIONS.items()],
    "argument": [(r"(?<=, )\w+(?=[,)].*;)", "\\g<0> + 1"), (r"(\w+), (\w+)\);", "\\2, \\1);")],
    "dropped": [(STATEMENT, "")],
    "doubled": [(STATEMENT, "\\g<0>\\g<0>")],
}


def edit_line(line: str, kind: str, chance: random.Random) -> str | None:
    found = [(match, new) for old, new in EDITS[kind] for match in re.finditer(old, line)]
    if not found:
        return None
    match, new = chance.choice(found)
    return line[: match.start()] + match.expand(new) + line[match.end() :]


class Trial:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.name = Path(options.edit).name

    def build(self, side: str, lines: list[str]) -> bool:
        source = self.folder / side / self.name
        source.parent.mkdir(exist_ok=True)
        source.write_text("".join(lines))
        command = [*shlex.split(self.options.cc), "-g", "-w", "-I.", str(source)]
        command += [*shlex.split(self.options.link), "-o", str(source.parent / "program")]
        return subprocess.run(command, capture_output=True, timeout=120).returncode == 0

    def command(self, side: str) -> str:
        return f"{self.folder / side / 'program'} {self.options.arguments}"

    def output(self, side: str) -> tuple[int, bytes] | None:
        try:
            done = subprocess.run(shlex.split(self.command(side)), capture_output=True, timeout=0.3)
        except subprocess.TimeoutExpired:
            return None
        return done.returncode, done.stdout

    def diff(self) -> bytes:
        command = [self.options.ripwalk, "diff", "--format", "json", "--max-size", "200M"]
        command += ["--run", self.command("a"), self.command("b")]
        return subprocess.run(command, capture_output=True, timeout=120).stdout

    def lines_that_run(self) -> list[int]:
        trace = self.folder / "a.jsonl"
        command = [self.options.ripwalk, "run", "-o", str(trace), "--max-size", "1G"]
        subprocess.run(command + shlex.split(self.command("a")), capture_output=True, timeout=120)
        pattern = re.compile(rf'"src":"[^"]*{re.escape(self.name)}:(\d+)"')
        with trace.open() as records:
            found = {int(number) for record in records for number in pattern.findall(record)}
        trace.unlink()
        return sorted(found)

    def result(self, numbers: range) -> str:
        report = json.loads(self.diff())
        if report["verdict"] != "different":
            return str(report["verdict"])
        places = [one[side].get("src", "") for one in report["differences"][:1] for side in "ab"]
        edited = tuple(f"{self.name}:{number}" for number in numbers)
        if any(place.endswith(edited) for place in places):
            return "named"
        return f"missed ({Path(places[0]).name if places else 'no line'})"


def measure(trial: Trial) -> None:
    original = Path(trial.options.edit).read_text().splitlines(keepends=True)
    if not trial.build("a", original):
        raise SystemExit("the program doesn't compile")
    expected = trial.output("a")
    numbers = trial.lines_that_run()
    chance = random.Random(trial.options.seed)
    named: Counter[str] = Counter()
    count = 0
    while count < trial.options.count:
        number = chance.choice(numbers)
        kind = chance.choice(list(EDITS))
        line = edit_line(original[number - 1], kind, chance)
        if line is None:
            continue
        edited = [*original[: number - 1], line, *original[number:]]
        if not trial.build("b", edited) or trial.output("b") in (None, expected):
            continue
        count += 1
        results = {}
        # After an edit in place, the first build's source has the new text too.
        for way, text in {"separate folders": original, "in place": edited}.items():
            (trial.folder / "a" / trial.name).write_text("".join(text))
            results[way] = trial.result(range(number, number + 1 + (kind == "doubled")))
            named[way] += results[way] == "named"
        print(number, kind, *results.values(), line.strip()[:60].split("\n")[0], sep="\t")
    for way, hits in named.items():
        print(f"{way}: {hits} of {count} named first")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edit", required=True, help="the C file to edit")
    parser.add_argument("--link", default="", help="the rest of the program")
    parser.add_argument("--arguments", default="", help="those of the program")
    parser.add_argument("--cc", default="gcc -O2")
    parser.add_argument("--ripwalk", default="ripwalk")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    with tempfile.TemporaryDirectory() as folder:
        measure(Trial(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()
