"""The store: recording real programs, and questions about the longest run."""

from measure import Words, fastest, measure
from recordings import LONG, address_of_argc, programs, recorded, seconds_to_read
from report import JUDGED, Table, at_least, at_most, rate
from serving import redis_share
from setting import Setting


def store(setting: Setting) -> None:
    def speed(name: str, floor: int) -> list[str]:
        run = recorded(setting, name)
        per_second = run.steps / run.cost.seconds
        measured = f"{run.steps / 1e6:,.0f}M at {rate(per_second)}"
        return [measured, *at_least(floor).judge(per_second / setting.bare_rate)]

    def size(name: str, bound: float) -> list[str]:
        run = recorded(setting, name)
        total = run.path.stat().st_size
        return [f"{total / 1e6:.1f} MB", *at_most(bound, " B").judge(total / run.steps)]

    def memory() -> list[str]:
        short, long = recorded(setting, "a tenth of Python").cost, recorded(setting, "Python").cost
        measured = f"{short.megabytes:.0f} MB at a tenth"
        return [measured, *at_most(500, " MB").judge(long.megabytes)]

    def memory_of(name: str) -> list[str]:
        return ["", *at_most(500, " MB").judge(recorded(setting, name).cost.megabytes)]

    def ask(question: str, name: str) -> float:
        run = recorded(setting, name)
        step = run.steps * 2 // 3
        words: dict[str, Words] = {
            "state": ["state", run.path, step],
            "range": ["show", run.path, "--steps", f"{step}..{step + 100}"],
            "memory": ["state", run.path, step, "--memory", f"{address_of_argc(setting, run)}+8"],
            "why": ["why", run.path, step, f"{address_of_argc(setting, run)}+8"],
        }
        return fastest(setting.ripwalk(*words[question]), setting.runs(3)).seconds

    def answer(question: str, bound: float) -> list[str]:
        measured = f"{ask(question, 'a tenth of Python'):.2f} s at a tenth"
        return [measured, *at_most(bound, " s").judge(ask(question, "Python"))]

    def stats(name: str) -> list[str]:
        run = recorded(setting, name)
        per_second = run.steps / seconds_to_read(setting, run)
        return [rate(per_second), *at_least(2300).judge(per_second / setting.bare_rate)]

    def long_chain() -> list[str]:
        run = recorded(setting, "Python")
        why = setting.ripwalk("why", run.path, run.steps * 2 // 3, "rbx", "--format", "json")
        return ["", *at_most(2, " s").judge(measure(why, limit=LONG).seconds)]

    def diff() -> list[str]:
        run = recorded(setting, "a tenth of Python")
        cost = measure(setting.ripwalk("diff", run.path, run.path), limit=LONG)
        return [f"{cost.seconds:.1f} s", *at_least(30, "M/s").judge(run.steps / cost.seconds / 1e6)]

    table = Table(
        "The store",
        "`ripwalk record` of whole runs, start-up included, as multiples of the bare loop. "
        "The questions are about a step two thirds into the Python run.",
        ["Measure", "Measured", *JUDGED],
    )
    for name in programs(setting):
        if name == "a tenth of Python":
            continue
        table.measured_row(f"Recording {name}", speed, name, 750 if name == "cc1plus" else 1500)
        table.measured_row("Its size a step", size, name, 2 if name == "floating point" else 0.25)
    table.measured_row("Memory while recording Python", memory)
    table.measured_row("Memory while recording cc1plus", memory_of, "cc1plus")
    table.measured_row("`state`", answer, "state", 0.2)
    table.measured_row("`show` of 100 steps", answer, "range", 0.2)
    table.measured_row("`state` with a word from the first steps", answer, "memory", 0.2)
    table.measured_row("`why` of that word", answer, "why", 2)
    table.measured_row("`why rbx`", long_chain)
    for name in ("SQLite", "Python"):
        table.measured_row(f"`stats` of the {name} run", stats, name)
    table.measured_row("`diff` of a tenth of Python with itself, pairs", diff)
    table.measured_row("redis-server's requests while attached", redis_share, setting)
