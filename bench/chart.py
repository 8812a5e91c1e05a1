"""Draws the ratios in `compare.py`'s JSON reports as an SVG bar chart, on standard output."""

import argparse
import json
import math
from html import escape
from pathlib import Path

ROW, LEFT, DOUBLING = 16, 130, 90  # in pixels
TICKS = (0.5, 1, 2, 4, 8, 16, 32)
COLOURS = ("#2b6cb0", "#2f855a", "#b7791f", "#805ad5")


def place(ratio: float) -> float:
    return round(LEFT + DOUBLING * math.log2(max(ratio, TICKS[0]) / TICKS[0]), 1)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(reports: list[dict[str, float]]) -> str:
    shapes, y = [], 3 * ROW
    for number, ratios in enumerate(reports):
        for name, ratio in sorted(ratios.items(), key=lambda item: -item[1]):
            start, end = sorted((place(1), place(ratio)))
            size = f'width="{end - start:.1f}" height="{ROW - 4}"'
            colour = COLOURS[number % len(COLOURS)]
            shapes.append(f'<rect x="{start}" y="{y}" {size} fill="{colour}"/>')
            shapes.append(text(LEFT - 8, y + 10, "end", name))
            shapes.append(text(end + 4, y + 10, "start", f"{ratio:.2f}"))
            y += ROW
        y += ROW
    width = place(TICKS[-1]) + 50
    axis = [text(width / 2, ROW, "middle", "The best peer's time over anywarp's")]
    for tick in TICKS:
        stroke = "#000" if tick == 1 else "#ddd"
        axis.append(f'<path d="M{place(tick)} {2.7 * ROW}V{y - ROW}" stroke="{stroke}"/>')
        axis.append(text(place(tick), 2.4 * ROW, "middle", str(tick)))
    start_tag = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" '
        'font-family="sans-serif" font-size="12">'
    )
    background = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([start_tag, background, *axis, *shapes, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", metavar="JSON")
    cases = [json.loads(path.read_text())["cases"] for path in parser.parse_args().reports]
    print(draw([{name: it["ratio"] for name, it in each.items() if it["ratio"]} for each in cases]))


if __name__ == "__main__":
    main()
