"""Measures ripwalk beside its peers, and prints the figures and their targets as Markdown."""

import argparse
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from attaching import attach
from bursts import burst
from measure import measure
from paging import page
from reading import read
from recording import store
from replaying import replay
from report import Table
from setting import Setting
from stepping import bare, peers, step
from sweep import sweep

SECTIONS = {
    section.__name__: section
    for section in (bare, step, attach, burst, store, replay, peers, read, page, sweep)
}


def describe_machine(setting: Setting) -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return (
        f"{measure(setting.ripwalk('--version')).output.strip()} on {cpu}, "
        f"{len(os.sched_getaffinity(0))} cores, Linux {platform.release()}, "
        f"load {os.getloadavg()[0]:.1f} at the start. Times are wall-clock times."
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--quick", action="store_true", help="only see that it works, at tiny sizes"
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    for unknown in set(arguments.sections) - set(SECTIONS):
        parser.error(f"{unknown} isn't one of {', '.join(SECTIONS)}")

    with tempfile.TemporaryDirectory(prefix="ripwalk-bench-") as folder:
        setting = Setting(arguments.build.resolve(), Path(folder), arguments.quick)
        print(describe_machine(setting))
        if setting.quick:
            print("\nThis is a quick run: its figures mean nothing.")
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](setting)
    return 1 if Table.failures else 0


if __name__ == "__main__":
    sys.exit(main())
