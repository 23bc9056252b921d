"""How long GDB's commands take on the recording of Python."""

import re

from measure import Failure, Words, fastest, measure
from recordings import address_of_argc, recorded, seconds_to_read
from report import JUDGED, Table, at_most
from setting import Setting

TIMED = (
    "python import time; start = time.perf_counter(); gdb.execute({!r}); "
    "print('took', time.perf_counter() - start)"
)


def batch(*commands: str) -> Words:
    return ["-nx", "-batch", *(word for command in commands for word in ("-ex", command))]


def replay(setting: Setting) -> None:
    def session(*commands: str) -> Words:
        return setting.ripwalk("replay", recorded(setting, "Python").path, "--", *batch(*commands))

    def judged(seconds: float, steps: int, bound: float) -> list[str]:
        share = seconds / seconds_to_read(setting, recorded(setting, "Python"))
        return [f"{steps:,}", f"{100 * share:.2g}%", *at_most(bound, " s").judge(seconds)]

    def prompt() -> list[str]:
        alone = fastest(["gdb", *batch("print 1")], setting.runs(3)).seconds
        return judged(fastest(session("print 1"), setting.runs(3)).seconds - alone, 0, 1)

    def sample(before: list[str], command: str) -> tuple[float, int]:
        output = measure(session(*before, "when", TIMED.format(command), "when")).output
        seconds = re.findall(r"took (\S+)", output)
        steps = [int(step) for step in re.findall(r"Step (\d+)", output)]
        if not seconds or steps[-1] == steps[-2 - command.startswith("goto")]:
            raise Failure(f"{command} didn't move")
        return float(seconds[0]), abs(steps[-1] - steps[-2 - command.startswith("goto")])

    def move(before: list[str], command: str, bound: float) -> list[str]:
        return judged(*min(sample(before, command) for _ in range(setting.runs(3))), bound)

    def watchpoint() -> list[str]:
        argc = address_of_argc(setting, recorded(setting, "Python"))
        return move(["goto end", f"awatch *(long*){argc}"], "reverse-continue", 0.5)

    table = Table(
        "Replay",
        "Each command is timed in a new GDB, on the Python run. The share is of the time that "
        "`stats` takes to read all of it.",
        ["Command", "Steps moved", "Share", *JUDGED],
    )
    after_call = ["tbreak Py_InitializeFromConfig", "continue", "finish"]
    at_main = ["goto end", "break Py_BytesMain"]
    table.measured_row("The prompt, after GDB's own start-up", prompt)
    table.measured_row("`goto end`", move, [], "goto end", 0.3)
    table.measured_row("The first `reverse-stepi`", move, ["goto end"], "reverse-stepi", 0.1)
    table.measured_row("Back to a watchpoint", watchpoint)
    table.measured_row("Back to a breakpoint", move, at_main, "reverse-continue", 0.5)
    table.measured_row("`reverse-nexti` over a call", move, after_call, "reverse-nexti", 0.1)
