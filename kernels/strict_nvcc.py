#!/usr/bin/env python3
"""Runs nvcc, and fails on the remarks that mean a tuned kernel has silently become slow."""

import re
import subprocess
import sys

SLOWDOWNS = {
    r"[Rr]egisters are spilled": "registers spill to local memory",
    r"[Ll]ocal memory used": "an array lives in local memory",
    r"C7508": "setmaxnreg is ignored",
    r"C751\d": "wgmma instructions are serialised",
}


def main(command: list[str]) -> int:
    done = subprocess.run(command, stderr=subprocess.STDOUT, stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="")
    found = [meaning for remark, meaning in SLOWDOWNS.items() if re.search(remark, done.stdout)]
    for meaning in found:
        print(f"error: {meaning} in a tuned kernel")
    return done.returncode or int(bool(found))


if __name__ == "__main__":
    sys.exit(main([*sys.argv[1:], "-Xptxas=-warn-spills,-warn-lmem-usage"]))
