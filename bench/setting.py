"""What all sections share: the programs, the inputs and the bare single-step loop."""

import json
import os
import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from measure import Words, measure

DISCARD_JSONL = ["--format", "jsonl", "-o", "/dev/null"]
PLACINGS: dict[str, Words] = {
    "placed by the kernel": [],
    "on one core": ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))],
}


@dataclass(eq=False)
class Setting:
    build: Path
    folder: Path  # for inputs and traces
    quick: bool  # tiny sizes and single runs, only to see that the benchmark works

    def size(self, full: int) -> int:
        return max(1, full // 50) if self.quick else full

    def runs(self, full: int) -> int:
        return 1 if self.quick else full

    def ripwalk(self, *words: str | int | Path) -> Words:
        return [self.build / "ripwalk", *words]

    def run(self, options: Words, program: Words) -> Words:
        return self.ripwalk("run", *options, "--", *program)

    def program(self, name: str, *arguments: str | int) -> Words:
        return [self.build / "fixtures/bench" / name, *arguments]

    def fib(self, n: int) -> Words:
        """About 20 instructions for each of 3.2 * fib(n) calls."""
        return self.program("workloads", "fib", n)

    def count_instructions(self, options: Words, program: Words) -> int:
        """All that a scope runs: those recorded, those dropped and those folded."""
        trace = self.folder / "count.jsonl"
        measure(self.run([*options, "-o", trace], program))
        records = [json.loads(line) for line in trace.read_text().splitlines()]
        dropped: int = max(record.get("dropped", 0) for record in records)
        folded: int = sum(record["count"] for record in records if record["type"] == "folded")
        return dropped + folded + [record["type"] for record in records].count("insn")

    def bare_sample(self, placing: Words) -> float:
        loop = self.program("bare_step", self.size(30_000))
        return float(measure([*placing, *loop, *self.fib(30)]).output)

    @cached_property
    def bare_samples(self) -> dict[str, list[float]]:
        return {
            name: sorted(self.bare_sample(placing) for _ in range(self.runs(5)))
            for name, placing in PLACINGS.items()
        }

    @property
    def bare_rate(self) -> float:
        """The fastest sample, which makes every multiple of it the smallest."""
        return max(samples[-1] for samples in self.bare_samples.values())

    @cached_property
    def text_file(self) -> Path:
        seeded = random.Random(1)
        words = ["".join(seeded.choices("etaoinshrdlucm", k=2 + i % 8)) for i in range(5000)]
        path = self.folder / "text"
        path.write_text(" ".join(seeded.choices(words, k=self.size(150_000))))
        return path

    @cached_property
    def big_folder(self) -> Path:
        path = self.folder / "files"
        path.mkdir()
        for number in range(self.size(1000)):
            (path / f"file-{number * 7919 % 10007}").touch()
        return path
