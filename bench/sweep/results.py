"""The sweep's figures: a file with a line for each point, in which later lines count."""

from __future__ import annotations

import json
import statistics
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

BEHIND = 1.1  # ours over the best peer's
STEP = 1.25  # between lengths 16 bytes apart
LEAST_GAP = 0.02  # microseconds, about what reading the clock and the loop itself vary by


def length_name(length: int) -> str:
    for unit, scale in (("MB", 1 << 20), ("KB", 1 << 10)):
        if length >= scale:
            return f"{length / scale:g}{unit}"
    return f"{length}B"


@dataclass
class Point:
    """Each round has the microseconds of those that took part, one straight after the other."""

    hosts: int
    ranks: int
    case: str
    length: int
    is_step: bool  # then the figures are ours just "below" and "above" the length
    rounds: list[dict[str, float]] = field(default_factory=list)

    @property
    def key(self) -> tuple[int, int, str, int, bool]:
        return self.hosts, self.ranks, self.case, self.length, self.is_step

    def pairs(self) -> list[tuple[float, float, str]]:
        """For each round: ours, what it is compared with, and whose that is. Best first."""
        own = "above" if self.is_step else "ours"
        found = []
        for figures in self.rounds:
            others = [(time, name) for name, time in figures.items() if name != own]
            if own in figures and others:
                found.append((figures[own], *min(others)))
        return sorted(found, key=lambda pair: pair[0] / pair[1])

    def middle(self) -> tuple[float, float, str] | None:
        pairs = self.pairs()
        return pairs[len(pairs) // 2] if pairs else None

    def has_failed(self) -> bool:
        return not self.is_step and any("ours" not in figures for figures in self.rounds)

    def is_amiss(self) -> bool:
        if not (middle := self.middle()):
            return False
        own, other, _ = middle
        if self.is_step:
            return max(own, other) > STEP * min(own, other) + LEAST_GAP
        return own > BEHIND * other + LEAST_GAP

    def describe(self) -> str:
        text = f"{self.hosts} {self.ranks:3} {self.case:36}{length_name(self.length):>7}"
        if self.has_failed() or not (middle := self.middle()):
            return f"{text}  {'failed' if self.has_failed() else 'no peer ran it'}"
        own, other, name = middle
        if self.is_step:
            return f"{text}{other:11.2f} ->{own:9.2f} {own / other:6.2f}x"
        return f"{text}{own:11.2f}{other:11.2f} {name:10}{other / own:6.2f}x"


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self.points = {point.key: point for point in (Point(**json.loads(x)) for x in lines)}

    def add(self, point: Point) -> None:
        self.points[point.key] = point
        with open(self.path, "a") as file:
            print(json.dumps(asdict(point)), file=file)


def print_leads(points: list[Point]) -> None:
    """For each family and job: the geometric mean of the leads, and the points behind of all."""
    cells: dict[str, dict[tuple[int, int], list[Point]]] = defaultdict(lambda: defaultdict(list))
    for point in points:
        if not point.is_step and point.middle():
            cells[point.case.split(".")[0]][point.hosts, point.ranks].append(point)
    jobs = sorted({job for row in cells.values() for job in row})
    print(f"\n{'ranks@hosts':12}" + "".join(f"{f'{r}@{h}':>15}" for h, r in jobs))
    for family, row in cells.items():
        texts = []
        for job in jobs:
            leads = [pair[1] / pair[0] for point in row[job] if (pair := point.middle())]
            behind = f"{sum(point.is_amiss() for point in row[job])}/{len(leads)}"
            texts.append(f"{statistics.geometric_mean(leads):.2f} ({behind})" if leads else "")
        print(f"{family:12}" + "".join(f"{text:>15}" for text in texts))


def report(points: list[Point], lists_all: bool) -> None:
    for is_step, title in ((False, "Behind: ours, the best peer, the lead"), (True, "Steps")):
        listed = [p for p in points if lists_all or p.is_amiss() or p.has_failed()]
        if lines := [
            p.describe() for p in sorted(listed, key=lambda p: p.key) if p.is_step == is_step
        ]:
            print(f"\n{title} (hosts, ranks, case, length; microseconds)", *lines, sep="\n")
    print_leads(points)
