"""How much a server gets done while it is recorded."""

import re
import signal
import time
from collections.abc import Callable

from measure import Failure, measure, started
from report import at_least, rate
from setting import Setting


def wait_until(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 10
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"{what} didn't start")
        time.sleep(0.01)


def redis_share(setting: Setting) -> list[str]:
    socket = setting.folder / "redis.socket"
    trace = setting.folder / "redis.rip"

    def requests_per_second(count: int) -> float:
        load = ["redis-benchmark", "-s", socket, "-t", "set", "--csv", "-n"]
        output = measure([*map(str, load), setting.size(count)]).output
        return float(re.findall(r'"SET","([\d.]+)"', output)[0])

    with started(["redis-server", "--port", 0, "--unixsocket", socket, "--save", ""]) as server:
        wait_until("redis-server", socket.exists)
        native = requests_per_second(300_000)
        attach = setting.ripwalk("attach", "--max-steps", 0, "-o", trace, server.pid)
        with started(attach) as ripwalk:
            wait_until("the recording", lambda: trace.exists() and trace.stat().st_size > 0)
            recorded = requests_per_second(30_000)
            if ripwalk.poll() is not None:
                raise Failure("the recording ended early")
            ripwalk.send_signal(signal.SIGINT)
            ripwalk.wait()
    measured = f"{recorded:,.0f}/s of {rate(native)}"
    return [measured, *at_least(5, "%").judge(100 * recorded / native)]
