"""Five unlike programs from Debian, each with an input of any size."""

import math
import random
import struct
import subprocess
import sys
import wave
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from measure import Words

FUNCTION = """
int pick{0}(const int* values, int count) {{
  int best = {0};
  for (int i = 0; i < count; i++)
    if (values[i] % {1} > best) best = values[i] / {1};
  return best;
}}
"""
LUA = """
local rows, total = {}, 0
for i = 1, %d do rows[i] = {key = tostring(i * 7919 %% 10007), value = i / 3} end
table.sort(rows, function(a, b) return a.key < b.key end)
for _, row in ipairs(rows) do total = total + #row.key:gsub("1", "one") + row.value end
"""


@dataclass(frozen=True)
class Program:
    words: Words
    beside: Words = field(default=())  # goes before any command that starts it


def compiler(folder: Path, size: int) -> Program:
    source = folder / f"pick-{size}.i"
    source.write_text("".join(FUNCTION.format(i, i + 3) for i in range(size)))
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return Program([cc1, "-quiet", "-O2", source, "-o", "/dev/null"])


def server(folder: Path, size: int) -> Program:
    socket = folder / "memcached.socket"
    client = f"{sys.executable} {Path(__file__).with_name('cache_client.py')} {socket} {size * 200}"
    # memcached sets its limit on open files, and valgrind lets it set only the one that it has.
    files = 64
    return Program(
        [
            "memcached",
            "--threads=4",
            f"--conn-limit={files}",
            "--user=root",
            "--enable-shutdown",
            "-s",
            socket,
        ],
        ["sh", "-c", f'ulimit -Sn {files}; rm -f {socket}; {client} & exec "$0" "$@"'],
    )


def encoder(folder: Path, size: int) -> Program:
    seeded = random.Random(1)
    samples = [int(9000 * math.sin(i / 9) + seeded.gauss(0, 900)) for i in range(size * 6000)]
    path = folder / f"tone-{size}.wav"
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 44100, len(samples), "NONE", ""))
        sound.writeframes(struct.pack(f"<{len(samples)}h", *samples))
    return Program(["oggenc", "--quiet", "--serial=1", "-o", "/dev/null", path])


PROGRAMS: dict[str, Callable[[Path, int], Program]] = {
    "cc1": compiler,
    "Lua": lambda _, size: Program(["lua5.4", "-e", LUA % (size * 800)]),
    "LuaJIT": lambda _, size: Program(["luajit", "-e", LUA % (size * 1500)]),
    "memcached": server,
    "oggenc": encoder,
}
