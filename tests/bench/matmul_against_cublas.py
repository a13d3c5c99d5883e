#!/usr/bin/env python3
"""Prints cudakit's best matmul against cuBLAS as a Markdown table: CUDAKIT [SECONDS]."""

import json
import subprocess
import sys

MESON_SKIP = 77
NO_GPU = 3

CASES = [("bf16,f16,f32", "4096")]


def measure(cudakit, types, sizes, seconds):
    command = [cudakit, "matmul", "--json", "--kernel", "best,cublas"]
    command += ["--dtype", types, "--size", sizes, "--time", seconds]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if report["exit_code"] != 0:
        sys.exit(MESON_SKIP if report["exit_code"] == NO_GPU else 1)
    return zip(report["results"][::2], report["results"][1::2])


def main():
    cudakit, seconds = [*sys.argv[1:], "1"][:2]
    print("| Type | m x n x k | Kernel | TFLOP/s | cuBLAS | Ratio |\n|---|---|---|--:|--:|--:|")
    for types, sizes in CASES:
        for own, rival in measure(cudakit, types, sizes, seconds):
            ours, theirs = own["flop_per_s"] / 1e12, rival["flop_per_s"] / 1e12
            shape = "x".join(str(own[side]) for side in "mnk")
            print(
                f"| {own['dtype']} | {shape} | {own['kernel']} "
                f"| {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |"
            )


if __name__ == "__main__":
    main()
