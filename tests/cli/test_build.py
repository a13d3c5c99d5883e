"""The build refuses a tuned kernel that has silently become slow."""

import subprocess
import sys

import pytest
from harness import SOURCE


@pytest.mark.parametrize(
    ("remark", "status"),
    [
        ("ptxas info    : Used 168 registers", 0),
        ("ptxas warning : Registers are spilled to local memory in function 'f'", 1),
        ("ptxas info    : (C7508) Potential Performance Loss: 'setmaxnreg' ignored", 1),
        ("ptxas info    : (C7514) Potential Performance Loss: wgmma.mma_async instructions", 1),
    ],
)
def test_remarks(remark, status):
    compiler = [sys.executable, "-c", f"print({remark!r})"]
    done = subprocess.run(
        [SOURCE / "kernels/strict_nvcc.py", *compiler], capture_output=True, text=True
    )
    assert (done.returncode, remark in done.stdout) == (status, True)
