"""Small SVG plots of the sweep: a panel for each curve, with both axes logarithmic."""

from __future__ import annotations

import math
from collections import defaultdict

from results import Point, length_name

WIDTH, HEIGHT, MARGIN, COLUMNS = 260, 190, 38, 3
COLOURS = ["#c22", "#27b", "#292", "#a70"]


def panel(points: list[Point]) -> list[str]:
    """Each MPI's time over ours, so the line at 1 is Tutti and higher is a larger lead."""
    first = points[0]
    right = math.log2(max(point.length for point in points))

    def x(length: int) -> str:
        return f"{MARGIN + (WIDTH - MARGIN - 14) * (math.log2(length) - 3) / (right - 3):.0f}"

    def y(ratio: float) -> str:
        return f"{HEIGHT - 24 - (HEIGHT - 62) * (min(max(math.log2(ratio), -1), 4) + 1) / 5:.0f}"

    hosts = "" if first.hosts == 1 else f" on {first.hosts} hosts"
    parts = [f'<text x="{MARGIN}" y="14">{first.case}, {first.ranks} ranks{hosts}</text>']
    for ratio in (0.5, 1, 2, 4, 8, 16):
        stroke = "#000" if ratio == 1 else "#ddd"
        parts.append(f'<path d="M{MARGIN} {y(ratio)}H{WIDTH - 14}" stroke="{stroke}"/>')
        parts.append(f'<text x="8" y="{y(ratio)}" dy="4">{ratio}x</text>')
    for point in points[::2]:
        label = length_name(point.length)
        parts.append(f'<text x="{x(point.length)}" dx="-18" y="{HEIGHT - 8}">{label}</text>')
    curves = defaultdict(list)
    for point in points:
        for name in point.rounds[0].keys() - {"ours"}:
            ratios = sorted(r[name] / r["ours"] for r in point.rounds if name in r)
            curves[name].append(f"{x(point.length)},{y(ratios[len(ratios) // 2])}")
    for index, (name, colour) in enumerate(zip(sorted(curves), COLOURS)):
        parts.append(f'<polyline points="{" ".join(curves[name])}" fill="none" stroke="{colour}"/>')
        parts.append(f'<text x="{MARGIN + 66 * index}" y="28" fill="{colour}">{name}</text>')
    return parts


def draw(points: list[Point]) -> str:
    curves = defaultdict(list)
    for point in sorted(points, key=lambda point: point.key):
        if point.length and not point.is_step and not point.has_failed():
            curves[point.key[:3]].append(point)
    panels = [panel(curve) for curve in curves.values() if len(curve) > 1]
    size = f'width="{COLUMNS * WIDTH}" height="{math.ceil(len(panels) / COLUMNS) * HEIGHT}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    ]
    lines.append('<rect width="100%" height="100%" fill="#fff"/>')
    for index, parts in enumerate(panels):
        place = f"{index % COLUMNS * WIDTH} {index // COLUMNS * HEIGHT}"
        lines.append(f'<g transform="translate({place})">{"".join(parts)}</g>')
    return "\n".join([*lines, "</svg>\n"])
