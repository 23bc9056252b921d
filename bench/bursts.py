"""The burst engine, on hot and cold code."""

from measure import Words, fastest
from report import JUDGED, Table, at_least, at_most, rate
from setting import DISCARD_JSONL, Setting


def burst(setting: Setting) -> None:
    hot: dict[str, Words] = {
        "gzip": ["gzip", "--keep", "--force", setting.text_file],
        "fib": setting.fib(22 if setting.quick else 33),
        "floating point": setting.program("kernel", setting.size(2000)),
    }
    cold: dict[str, Words] = {
        "`ls -l`": ["ls", "-l", setting.big_folder],
        "`python3 -c pass`": ["python3", "-c", "pass"],
    }
    programs = hot | cold
    counts: dict[str, int] = {}
    peaks: list[float] = []
    packed = setting.folder / "hot.jsonl.zst"

    def count_of(name: str) -> int:
        if name not in counts:
            counts[name] = setting.count_instructions(["--all", "--last", 1], programs[name])
        return counts[name]

    def speed(name: str, options: Words, count: int, bound: int) -> list[str]:
        cost = fastest(setting.run(options, programs[name]), setting.runs(2))
        peaks.append(cost.megabytes)
        per_second = count / cost.seconds
        measured = f"{count / 1e6:.1f}M at {rate(per_second)}"
        return [measured, *at_least(bound).judge(per_second / setting.bare_rate)]

    def whole(name: str, output: Words, bound: int) -> list[str]:
        return speed(name, ["--all", *output], count_of(name), bound)

    def packed_size(name: str) -> list[str]:
        size = packed.stat().st_size
        return [f"{size / 1e6:.0f} MB", *at_most(8, " B").judge(size / count_of(name))]

    def folded(name: str, function: str) -> list[str]:
        count = setting.count_instructions(["--skip", function], programs[name])
        return speed(name, ["--skip", function, *DISCARD_JSONL], count, 1000)

    def text(name: str) -> list[str]:
        count = min(count_of(name), 10_000_000)
        return speed(name, ["--all", "--max-steps", count, "-o", "/dev/null"], count, 50)

    table = Table(
        "The burst engine",
        "Whole runs with `--all` and real names, start-up included, as multiples of the bare loop. "
        "Each is the faster of two.",
        ["Work", "Measured", *JUDGED],
    )
    for name in programs:
        bound = 500 if name in hot else 150
        table.measured_row(f"{name}, JSONL to /dev/null", whole, name, DISCARD_JSONL, bound)
    for name in hot:
        table.measured_row(f"{name}, to `.jsonl.zst`", whole, name, ["-o", packed], 150)
        if packed.exists():
            table.measured_row(f"{name}, its size for each instruction", packed_size, name)
            packed.unlink()
    for name in hot:
        last = ["--last", "1000", *DISCARD_JSONL]
        table.measured_row(f"{name}, `--last 1000`", whole, name, last, 1000)
    for name, function in (("fib", "fib"), ("floating point", "relax")):
        table.measured_row(f"{name}, folded by `--skip`", folded, name, function)
    for name in hot:
        table.measured_row(f"{name}, text to /dev/null", text, name)
    if peaks:
        table.row("Memory", "the most of all these runs", *at_most(300, " MB").judge(max(peaks)))
