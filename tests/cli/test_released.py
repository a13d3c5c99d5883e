"""What scripts rely on stays. released.json lists it: add to that, and never take away."""

import json
import re

import pytest
from harness import SOURCE, choices

RELEASED = json.loads((SOURCE / "tests/cli/released.json").read_text())


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_options_keys_and_columns(fake, command):
    released = RELEASED["commands"][command]
    offered = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", fake(f"help {command}").out, re.M)
    wanted = f"{released['options']} {RELEASED['options']}".split()
    assert set(wanted) <= {spelling for pair in offered for spelling in pair}
    for option, names in released["choices"].items():
        assert set(names.split()) <= set(choices(fake, command, option))

    fake.small_gpus(1)
    report = fake.json(released["line"])
    assert set(f"{RELEASED['keys']} {released['keys']}".split()) <= set(report)
    assert all(
        set(keys.split()) <= set(report[group]) for group, keys in RELEASED["groups"].items()
    )
    columns = released["columns"].split()
    assert (
        fake(f"{released['line']} --csv").out.split("\n")[0].split(",")[: len(columns)] == columns
    )
    assert set(columns) - {"host", "device_name", "driver", "time"} <= set(report["results"][0])


@pytest.mark.parametrize(("line", "fault", "status", "word", "cause"), RELEASED["statuses"])
def test_exit_statuses(fake, line, fault, status, word, cause):
    fake.faults(fault)
    report = fake.json(line, status)
    assert (report["status"], report["error"]["cause"]) == (word, cause)
    assert {"message", "fix"} <= set(report["error"])
