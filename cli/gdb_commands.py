"""The commands that `ripwalk replay` adds to GDB. GDB's own Python runs this."""

import os
import re
import subprocess
from collections.abc import Callable

import gdb  # type: ignore[import]


def quietly(line: str) -> str:
    return str(gdb.execute(line, to_string=True))


def monitor(line: str) -> str:
    answer = quietly(f"monitor {line}")
    if answer.startswith("error: "):
        raise gdb.GdbError(answer.removeprefix("error: ").strip())
    return answer


def thread_number() -> int:
    """As the trace numbers it. GDB's own numbers change as threads come and go."""
    return int(max(gdb.selected_thread().ptid[1:]))


def command(action: Callable[[str], None]) -> None:
    class Command(gdb.Command):  # type: ignore[misc]
        __doc__ = action.__doc__

        def invoke(self, argument: str, _from_tty: bool) -> None:
            self.dont_repeat()
            action(argument)

    Command(action.__name__, gdb.COMMAND_RUNNING, gdb.COMPLETE_EXPRESSION)


@command
def when(_argument: str) -> None:
    """Print the number of the step that runs next."""
    gdb.write(monitor("when"))


@command
def goto(argument: str) -> None:
    """Go to a step of the recording, passing all breakpoints.
    Usage: goto STEP
    STEP is a number as `when`, `ripwalk why` and `ripwalk diff` print it, `start` or `end`."""
    monitor(f"goto {argument}")
    # A watchpoint also reads its value anew when it is enabled again.
    enabled = [point for point in gdb.breakpoints() if point.enabled]
    for point in enabled:
        point.enabled = False
    try:
        gdb.execute("with scheduler-locking off -- continue")
    finally:
        for point in enabled:
            if point.is_valid():
                point.enabled = True
    gdb.write(monitor("when"))


def place_of(text: str) -> str:
    """Where GDB finds an expression, as `ripwalk why` spells it. Anything else stays as it is."""
    is_innermost = gdb.selected_frame().pc() == gdb.newest_frame().pc() and (
        gdb.selected_frame().read_register("sp") == gdb.newest_frame().read_register("sp")
    )
    if re.fullmatch(r"\$\w+", text):
        if not is_innermost:
            raise gdb.GdbError("why follows the registers of frame 0, so select that first")
        return {"$pc": "rip", "$sp": "rsp"}.get(text, text[1:])
    try:
        pointer = gdb.parse_and_eval(f"&({text})")
        return f"{int(pointer):#x}+{pointer.type.target().sizeof}"
    except gdb.error as error:
        register = re.search(r"which is in register \$(\w+)", str(error))
        return register[1] if register and is_innermost else text


@command
def why(argument: str) -> None:
    """Follow a value back to where it was made.
    Usage: why [PLACE] [OPTION...]
    PLACE is an expression or a register. Without one, it is the value that a crash is due to.
    The options are those of `ripwalk why`."""
    text, dashes, options = f" {argument}".partition(" --")
    place = place_of(text.strip()) if text.strip() else "fault"
    step = re.findall(r"\d+", monitor("when"))[0]
    words = [os.environ["RIPWALK_PROGRAM"], "why", os.environ["RIPWALK_TRACE"], step, place]
    words += ["--thread", str(thread_number()), *(dashes + options).split()]
    # A trace that was converted is an inherited descriptor.
    answer = subprocess.run(
        words, capture_output=True, text=True, errors="replace", close_fds=False
    )
    gdb.write(answer.stdout)
    if answer.returncode != 0:
        raise gdb.GdbError(answer.stderr.removeprefix("ripwalk: ").strip())


def name_thread() -> None:
    """Tells the server which thread is selected, as GDB doesn't when it steps backwards."""
    if gdb.selected_thread():
        quietly(f"maintenance packet T{thread_number():x}")


gdb.ripwalk_name_thread = name_thread
for move in ("step", "next", "stepi", "nexti", "finish"):
    gdb.execute(f"define hook-reverse-{move}\npython gdb.ripwalk_name_thread()\nend")
# The recording delivers these, and GDB would warn that it can't do so backwards.
quietly("handle SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT SIGSYS nopass")
