"""Strength against training time, as an SVG picture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

WIDTH, HEIGHT = 640, 360
LEFT, RIGHT, TOP, BOTTOM = 64, 612, 44, 304
INK, GRID, LINE, OTHER = "#24292f", "#d8dee4", "#0969da", "#bc4c00"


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


def draw(title: str, run: Sequence[Point], others: Sequence[Point]) -> str:
    """One run as a line, and other seeds beside it, each point with its interval."""
    first, last = run[0].seconds / 1.3, run[-1].seconds * 1.3
    low = 100 * math.floor(min(0, *(it.low for it in (*run, *others))) / 100)
    high = 100 * math.ceil(max(100, *(it.high for it in (*run, *others))) / 100)

    def x(seconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(seconds / first) / math.log(last / first)

    def y(elo: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (elo - low) / (high - low)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(LEFT, 24, title, "start"),
        text((LEFT + RIGHT) / 2, HEIGHT - 12, "Training time, from nothing"),
        text(RIGHT - 6, BOTTOM - 28, "seed 1", "end", LINE),
        text(RIGHT - 6, BOTTOM - 10, "other seeds" if others else "", "end", OTHER),
    ]
    for elo in range(low, high + 1, 100):
        parts.append(path([(LEFT, y(elo)), (RIGHT, y(elo))], GRID if elo else INK))
        parts.append(text(LEFT - 8, y(elo) + 4, f"{elo:+}" if elo else "0", "end"))
    parts += [text(x(it.seconds), BOTTOM + 20, it.label) for it in run]
    parts.append(path([(x(it.seconds), y(it.elo)) for it in run], LINE))
    for points, colour in (run, LINE), (others, OTHER):
        for number, it in enumerate(points):
            # Set aside, so that the intervals do not hide each other.
            at = x(it.seconds) + (0 if points is run else 7 if number % 2 else -7)
            parts.append(path([(at, y(it.low)), (at, y(it.high))], colour))
            parts.append(f'<circle cx="{at:.1f}" cy="{y(it.elo):.1f}" r="3.5" fill="{colour}"/>')
    return "\n".join([*parts, "</svg>\n"])
