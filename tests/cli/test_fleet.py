"""The jq recipes of cudakit-fleet(7), as printed. tests/slurm.sh tries the one for Slurm."""

import json
import subprocess

from harness import manual_blocks, needs

pytestmark = needs("jq")


def recipe(name, folder):
    line = dict(manual_blocks("cudakit-fleet.7"))[name]
    return subprocess.run(["sh", "-c", line], cwd=folder, capture_output=True, text=True)


def test_reading_a_fleet(fake):
    fleet = fake.folder / "fleet"
    fleet.mkdir()
    fake.small_gpus(1)
    for node, fault in {"good": "", "slow": "slow,0,mma,4", "bad": "corrupt,0,mma,1"}.items():
        fake.faults(fault)
        (fleet / f"{node}.json").write_text(json.dumps(fake.json("check", None) | {"host": node}))
    (fleet / "hung.json").touch()
    (fleet / "nodes").write_text("bad\ndown\ngood\nhung\nslow\n")

    assert (
        recipe("nodes", fake.folder).stdout
        == "bad failed\ndown silent\nhung silent\nslow warning\n"
    )
    reasons = [line.split("\t")[:3] for line in recipe("reasons", fake.folder).stdout.splitlines()]
    assert reasons == [
        ["bad", "check/matmul-tensor/0", "failed"],
        ["slow", "check/matmul-tensor/0", "warning"],
    ]
    assert recipe("slowest", fake.folder).stdout == "0.5\tslow\t0\n2\tgood\t0\n"


def test_the_gate(fake):
    def collect(name, sizes, fault=""):
        fake.faults(fault)
        lines = [f"vecadd -n {sizes}", "matmul -n 20"]
        (fake.folder / name).write_text(
            "".join(fake(f"{line} --repeat 1 --json", None).out for line in lines)
        )

    collect("before.json", "10,20")
    for sizes, fault, named in [
        ("10,20,30", "", []),
        ("10", "", ["vecadd/best/f32/20"]),
        ("10,20", "slow,0,simt,2", ["matmul/best/f32/20x20x20"]),
        ("10,20", "corrupt,0,vecadd,15", ["vecadd/best/f32/20"]),
    ]:
        collect("after.json", sizes, fault)
        done = recipe("gate", fake.folder)
        assert (done.returncode, done.stderr.split()) == (int(bool(named)), named)
    (fake.folder / "before.json").write_text("")
    assert recipe("gate", fake.folder).returncode == 1
