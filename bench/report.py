"""Markdown tables of figures beside their targets."""

from collections.abc import Callable
from dataclasses import dataclass

from measure import Failure


def rate(per_second: float) -> str:
    return f"{per_second / 1e6:.1f}M/s" if per_second >= 1e6 else f"{per_second / 1e3:.0f}k/s"


@dataclass(frozen=True)
class Target:
    bound: float
    unit: str
    is_floor: bool

    def judge(self, value: float) -> list[str]:
        """Three cells: the figure, the target and the verdict."""
        met = value >= self.bound if self.is_floor else value <= self.bound
        figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        target = f"{'≥' if self.is_floor else '≤'} {self.bound:,g}{self.unit}"
        return [figure + self.unit, target, "met" if met else "**missed**"]


def at_least(bound: float, unit: str = "x") -> Target:
    return Target(bound, unit, is_floor=True)


def at_most(bound: float, unit: str = "x") -> Target:
    return Target(bound, unit, is_floor=False)


class Table:
    """Prints each row as soon as it is measured."""

    failures = 0

    def __init__(self, title: str, note: str, columns: list[str]) -> None:
        print(f"\n## {title}\n\n{note}\n")
        self.row(*columns)
        print("|" + "---|" * len(columns))

    def row(self, *cells: str) -> None:
        print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)

    def measured_row(self, name: str, cells: Callable[..., list[str]], *arguments: object) -> None:
        try:
            self.row(name, *cells(*arguments))
        except Failure as failure:
            Table.failures += 1
            self.row(name, f"**failed**: {failure}")


JUDGED = ["Figure", "Target", "Verdict"]
