#!/usr/bin/env python3
"""cudakit's matmul against cuBLAS: prints a Markdown table, and draws the ratios as a chart."""

import argparse
import json
import random
import statistics
import subprocess
import sys
from pathlib import Path

MESON_SKIP = 77
NO_GPU = 3

SHAPES = [
    *["1024", "1536", "2048", "3072", "5000x3000x7000", "16x8192x8192", "256x256x65536"],
    *["8192x8192x256", "32x4096x4096", "200x5000x3000"],
]
# cudakit's kernel, the types and the sizes.
CASES = [
    ("best", "bf16,f16,tf32,f8,f32,f64", "4096,8192"),
    ("emulated", "f32", "4096,8192"),
    ("mma", "bf16", "4096"),
    ("best", "bf16,f16", "4097x4099x4101"),
    ("best", "bf16", ",".join(SHAPES)),
]


def measure(cudakit, kernel, types, sizes, seconds):
    """Yields the card's name, and cudakit's row and cuBLAS's, which were timed in turn."""
    command = [cudakit, "matmul", "--json", "--kernel", f"{kernel},cublas"]
    command += ["--dtype", types, "--size", sizes, "--time", seconds]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if report["exit_code"] != 0:
        sys.exit(MESON_SKIP if report["exit_code"] == NO_GPU else 1)
    for own, rival in zip(report["results"][::2], report["results"][1::2]):
        yield report["device"]["name"], own, rival


def random_shapes(count, seed):
    """Of 1 to 300 GFLOP, with sides that are multiples of 8, as cuBLAS's fast kernels need."""
    chance = random.Random(seed)
    while count > 0:
        step = chance.choice([8, 8, 64, 64, 256])
        wanted = [2 ** chance.uniform(*bits) for bits in [(3.5, 14.5), (3.5, 14.5), (6, 16)]]
        m, n, k = (round(side / step) * step or round(side / 8) * 8 for side in wanted)
        if 1e9 <= 2 * m * n * k <= 3e11 and max(m * n, m * k, n * k) < 2**26:
            count -= 1
            yield f"{m}x{n}x{k}"


def survey(options):
    sizes = ",".join(random_shapes(options.random, options.seed))
    pairs = list(measure(options.cudakit, "best", "bf16", sizes, options.time))
    ratios = sorted((own["flop_per_s"] / rival["flop_per_s"], own["id"]) for _, own, rival in pairs)
    for ratio, name in ratios:
        print(f"{name} {ratio:.2f}")
    mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
    print(f"{pairs[0][0]}. Geometric mean: {mean:.3f}")


def chart(card, bars):
    """A bar for each ratio, on an axis that ends at twice cuBLAS's speed."""
    left, unit, step = 230, 220, 18
    bottom = 40 + step * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="22" font-size="14">cudakit\'s speed over cuBLAS\'s, {card}</text>',
    ]
    for index, (name, ratio) in enumerate(bars):
        y, width = 40 + step * index, round(unit * min(ratio, 2))
        colour = "#2a7ab0" if round(ratio, 2) >= 1 else "#d98b3a"
        beyond = " &#8594;" if ratio > 2 else ""
        parts += [
            f'<text x="{left - 8}" y="{y + 11}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{width}" height="14" fill="{colour}"/>',
            f'<text x="{left + max(width, unit) + 6}" y="{y + 11}">{ratio:.2f}{beyond}</text>',
        ]
    parts += [
        f'<path d="M{left + unit} 34V{bottom}" stroke="black"/>',
        f'<text x="{left + unit}" y="{bottom + 16}" text-anchor="middle">cuBLAS</text></svg>',
    ]
    return "\n".join(parts) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cudakit")
    parser.add_argument("--time", default="0.55", help="seconds for each of the two rivals")
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    parser.add_argument("--random", type=int, metavar="N", help="time N random bf16 shapes instead")
    parser.add_argument("--seed", type=int, default=3, help="1 and 2 were used in fitting")
    options = parser.parse_args()
    if options.random:
        survey(options)
        return

    bars = []
    print("| Type | m x n x k | Kernel | TFLOP/s | cuBLAS | Ratio |\n|---|---|---|--:|--:|--:|")
    for case in CASES:
        pairs = list(measure(options.cudakit, *case, options.time))
        for _, own, rival in pairs:
            ours, theirs = own["flop_per_s"] / 1e12, rival["flop_per_s"] / 1e12
            shape = "x".join(str(own[side]) for side in "mnk")
            cells = [own["dtype"], shape, own["kernel"], f"{ours:.1f}", f"{theirs:.1f}"]
            print(f"| {' | '.join(cells)} | {ours / theirs:.2f} |", flush=True)
            bars.append((" ".join(cells[:3]), ours / theirs))
    mean = statistics.geometric_mean(ratio for _, ratio in bars[-len(SHAPES) :])
    card = pairs[0][0]
    print(f"\n{card}. Geometric mean of the last {len(SHAPES)} rows: {mean:.2f}")
    if options.chart:
        options.chart.write_text(chart(card, bars))


if __name__ == "__main__":
    main()
