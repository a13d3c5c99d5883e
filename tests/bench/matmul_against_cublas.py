#!/usr/bin/env python3
"""cudakit's matmul against cuBLAS: prints Markdown tables, and draws every shape's ratio."""

import argparse
import json
import math
import statistics
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapes
from shapes import Shape

MESON_SKIP = 77
NO_GPU = 3
MAX_K_IN_I8 = 131071

Row = dict[str, Any]
Pair = tuple[Row, Row]


@dataclass
class Run:
    """One command, whose two kernels are timed in turn."""

    dtype: str
    sizes: Iterable[Shape]
    options: str = ""
    kernels: str = "best,cublas"


def cubes(*sides: int) -> list[Shape]:
    return [(side, side, side) for side in sides]


LARGE = [
    *[Run(dtype, cubes(4096, 8192)) for dtype in ["bf16", "f8", "i8", "f32", "f64"]],
    *[Run(dtype, cubes(4096)) for dtype in ["f16", "tf32"]],
    Run("bf16", [(4097, 4099, 4101)]),
    Run("f32", cubes(8192), kernels="emulated,cublas"),
    Run("f64", cubes(6000, 8192), kernels="emulated,cublas"),
]


def shape_sets(seed: int) -> dict[str, list[Run]]:
    def workloads(multiple: int) -> list[Shape]:
        return [shapes.padded(shape, multiple) for shape in shapes.WORKLOADS]

    def corners(multiple: int) -> list[Shape]:
        return list(shapes.random_shapes(21, seed, 3e10, multiple))

    return {
        "f32, workloads": [Run("f32", workloads(1))],
        "f32, random": [Run("f32", corners(1))],
        "f32, matrix-vector": [Run("f32", shapes.vector_shapes(20, seed))],
        "f64, workloads": [Run("f64", workloads(1))],
        "f64, random": [Run("f64", corners(1))],
        "f64, matrix-vector": [Run("f64", shapes.vector_shapes(20, seed))],
        "tf32, workloads": [Run("tf32", workloads(4))],
        "f16, workloads": [Run("f16", workloads(8))],
        "i8, workloads": [Run("i8", [shape for shape in workloads(16) if shape[2] <= MAX_K_IN_I8])],
        "f8, workloads": [Run("f8", workloads(16))],
        "bf16, workloads": [Run("bf16", workloads(8))],
        "bf16, random": [Run("bf16", corners(8))],
        "bf16, layers in rotation": [
            Run("bf16", shapes.layer_shapes(24, seed), "--layout nt --cache rotate")
        ],
        "bf16, attention": [
            Run(
                "bf16",
                shapes.attention_shapes(4, seed, batch, layout),
                f"--batch {batch} --layout {layout}",
            )
            for batch in [32, 160]
            for layout in ["nt", "nn"]
        ],
        "bf16, single launches": [Run("bf16", shapes.mid_shapes(16, seed), "--cache cold")],
        "bf16, mma over wgmma": [Run("bf16", workloads(8) + corners(8), kernels="mma,wgmma")],
    }


def measure(cudakit: str, run: Run, seconds: str) -> list[Pair]:
    sizes = ",".join(dict.fromkeys("x".join(map(str, shape)) for shape in run.sizes))
    command = [cudakit, "matmul", "--json", "--kernel", run.kernels, "--dtype", run.dtype]
    command += ["--size", sizes, "--time", seconds, *run.options.split()]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if report["exit_code"] == NO_GPU:
        sys.exit(MESON_SKIP)
    if not report["results"]:
        sys.exit(report["error"]["message"])
    rows = [row | {"card": report["device"]["name"]} for row in report["results"]]
    pairs = []
    for own, rival in zip(rows[::2], rows[1::2]):
        if own["status"] != "passed" or rival["status"] == "failed":
            sys.exit(f"{own['id']}: {own['reason'] or rival['reason']}")
        if rival["status"] == "passed":
            pairs.append((own, rival))
        else:
            print(f"left out {rival['id']}: {rival['reason']}", file=sys.stderr)
    return pairs


def ratio(pair: Pair) -> float:
    return pair[0]["flop_per_s"] / pair[1]["flop_per_s"]


def shape_of(pair: Pair) -> str:
    return "x".join(str(pair[0][side]) for side in "mnk")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_set(name: str, pairs: list[Pair]) -> None:
    worst = min(pairs, key=ratio)
    mean = statistics.geometric_mean(map(ratio, pairs))
    print_row(name, len(pairs), f"{mean:.2f}", f"{ratio(worst):.2f}", shape_of(worst))


def chart(sets: dict[str, list[Pair]]) -> str:
    """A dot for each shape and a bar at the mean, on a logarithmic axis from a half to two."""
    middle, octave, step = 450, 250, 22
    bottom = 40 + step * len(sets)

    def x(value: float) -> int:
        return round(middle + octave * max(-1.05, min(math.log2(value), 1.05)))

    card = next(iter(sets.values()))[0][0]["card"]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="22" font-size="14">cudakit\'s speed over cuBLAS\'s, {card}: '
        "each shape, and the geometric mean</text>",
    ]
    for tick in [0.5, 0.8, 1, 1.25, 2]:
        parts += [
            f'<path d="M{x(tick)} 34V{bottom}" stroke="{"black" if tick == 1 else "#ddd"}"/>',
            f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}</text>',
        ]
    for index, (name, pairs) in enumerate(sets.items()):
        y, ratios = 50 + step * index, list(map(ratio, pairs))
        parts += [
            f'<text x="175" y="{y + 4}" text-anchor="end">{name}</text><g fill="#2a7ab088">',
            "".join(f'<circle cx="{x(each)}" cy="{y}" r="3"/>' for each in ratios),
            f'</g><path d="M{x(statistics.geometric_mean(ratios))} {y - 8}v16" '
            'stroke="#d9602a" stroke-width="3"/>',
        ]
    return "\n".join(parts) + "\n</svg>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cudakit")
    parser.add_argument("--time", default="0.05", help="seconds for each kernel, in the sets")
    parser.add_argument("--large-time", default="1", help="the same for the large products")
    parser.add_argument("--types", help="only these, with commas between")
    parser.add_argument(
        "--seed", type=int, default=100, help="those below 100 were used in fitting"
    )
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    parser.add_argument("--rows", type=Path, help="a file for every pair of rows, as JSON lines")
    options = parser.parse_args()

    def measure_all(runs: list[Run], seconds: str) -> list[Pair]:
        wanted = [run for run in runs if not options.types or run.dtype in options.types.split(",")]
        pairs = [pair for run in wanted for pair in measure(options.cudakit, run, seconds)]
        if options.rows:
            with options.rows.open("a") as file:
                file.writelines(json.dumps(pair) + "\n" for pair in pairs)
        return pairs

    sets = {}
    print("| Set | Shapes | Geometric mean | Worst | At |\n|---|--:|--:|--:|---|")
    for name, runs in shape_sets(options.seed).items():
        pairs = measure_all(runs, options.time)
        if pairs and pairs[0][1]["kernel"] == "cublas":
            sets[name] = pairs
            print_set(name, pairs)
        else:
            for bound in sorted({own["bound"] or "unknown" for own, _ in pairs}):
                print_set(
                    f"{name}, {bound}-bound",
                    [pair for pair in pairs if (pair[0]["bound"] or "unknown") == bound],
                )
    if options.chart and sets:
        options.chart.write_text(chart(sets))

    print("\n| Type | m x n x k | Kernel | TFLOP/s | cuBLAS | Ratio |\n|---|---|---|--:|--:|--:|")
    for pair in measure_all(LARGE, options.large_time):
        rates = [f"{row['flop_per_s'] / 1e12:.1f}" for row in pair]
        print_row(pair[0]["dtype"], shape_of(pair), pair[0]["kernel"], *rates, f"{ratio(pair):.2f}")


if __name__ == "__main__":
    main()
