"""Strength against training time, as an SVG picture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

WIDTH, HEIGHT = 640, 360
LEFT, RIGHT, TOP, BOTTOM = 64, 612, 44, 304
INK, GRID, LINE, OTHER = "#24292f", "#d8dee4", "#0969da", "#bc4c00"
COLOURS = (LINE, OTHER, "#1a7f37", "#8250df")


@dataclass
class Point:
    label: str
    seconds: float
    elo: float
    low: float
    high: float


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = INK) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def path(corners: Sequence[tuple[float, float]], colour: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"/>'


class Chart:
    """Axes that hold the points, with time on a logarithmic scale."""

    def __init__(self, title: str, caption: str, points: Sequence[Point]) -> None:
        times = [it.seconds for it in points]
        self.first, self.last = min(times) / 1.3, max(times) * 1.3
        self.low = 100 * math.floor(min(0, *(it.low for it in points)) / 100)
        self.high = 100 * math.ceil(max(100, *(it.high for it in points)) / 100)
        self.parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
            f'width="{WIDTH}" font-family="sans-serif" font-size="13">',
            f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
            text(LEFT, 24, title, "start"),
            text((LEFT + RIGHT) / 2, HEIGHT - 12, caption),
        ]
        for elo in range(self.low, self.high + 1, 100):
            y = self.y(elo)
            self.parts.append(path([(LEFT, y), (RIGHT, y)], GRID if elo else INK))
            self.parts.append(text(LEFT - 8, y + 4, f"{elo:+}" if elo else "0", "end"))

    def x(self, seconds: float) -> float:
        share = math.log(seconds / self.first) / math.log(self.last / self.first)
        return LEFT + (RIGHT - LEFT) * share

    def y(self, elo: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (elo - self.low) / (self.high - self.low)

    def tick(self, seconds: float, label: str) -> None:
        if self.first <= seconds <= self.last:
            self.parts.append(text(self.x(seconds), BOTTOM + 20, label))

    def key(self, row: int, label: str, colour: str) -> None:
        """Rows count from the bottom."""
        self.parts.append(text(RIGHT - 6, BOTTOM - 10 - 18 * row, label, "end", colour))

    def dot(self, point: Point, colour: str, shift: float = 0) -> None:
        x, y = self.x(point.seconds) + shift, self.y(point.elo)
        self.parts.append(path([(x, self.y(point.low)), (x, self.y(point.high))], colour))
        self.parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}"/>')

    def line(self, points: Sequence[Point], colour: str) -> None:
        self.parts.append(path([(self.x(it.seconds), self.y(it.elo)) for it in points], colour))
        for point in points:
            self.dot(point, colour)

    def svg(self) -> str:
        return "\n".join([*self.parts, "</svg>\n"])


def draw(title: str, run: Sequence[Point], others: Sequence[Point]) -> str:
    """One run as a line, and other seeds beside it, each point with its interval."""
    chart = Chart(title, "Training time, from nothing", [*run, *others])
    chart.key(1, "seed 1", LINE)
    chart.key(0, "other seeds" if others else "", OTHER)
    chart.line(run, LINE)
    for point in run:
        chart.tick(point.seconds, point.label)
    for number, point in enumerate(others):
        chart.dot(point, OTHER, 7 if number % 2 else -7)  # so that no interval hides another
    return chart.svg()


def draw_runs(title: str, runs: dict[str, list[Point]]) -> str:
    """A line for each run, by its name."""
    chart = Chart(title, "Wall time, from nothing", [it for run in runs.values() for it in run])
    for seconds in 5, 15, 30, 60, 120, 240, 480, 900, 1800, 3600:
        chart.tick(seconds, f"{seconds}s" if seconds < 60 else f"{seconds // 60}m")
    for row, (name, run) in enumerate(runs.items()):
        chart.key(row, name, COLOURS[row % len(COLOURS)])
        chart.line(run, COLOURS[row % len(COLOURS)])
    return chart.svg()
