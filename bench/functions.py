"""Mizan beside promptfoo on a Python function that takes 2 s to import, with three text checks a case.

    python -m bench.functions PATH/TO/node_modules/.bin/promptfoo

Both run with their defaults and an empty cache, in a network namespace that has only loopback.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.loopback import stay_on_loopback

MIZAN = Path(sys.executable).with_name("mizan")
REPEATS, AIM = 3, 0.2
APPLICATION = """\
import time

time.sleep(2)


def answer(case):
    return f"Returns are free for 30 days. You asked: {case['question']}"


def call_api(prompt, options, context):
    return {"output": answer(context["vars"])}
"""
OURS = {
    "target": {"python": "app.py:answer"},
    "assert": [{"contains": "30 days"}, {"startsWith": "Returns"}, {"not": {"contains": "As an AI"}}],
    "cases": "cases.csv",
}
CHECKS = {"contains": "30 days", "starts-with": "Returns", "not-contains": "As an AI"}
THEIRS = {
    "prompts": ["{{question}}"],
    "providers": ["file://app.py"],
    "defaultTest": {"assert": [{"type": name, "value": value} for name, value in CHECKS.items()]},
    "tests": "file://evalsets/cases.csv",
}
QUIET = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}


def measure(command, cases):
    """Wall seconds, and the peak memory of the largest process in MB. Both tools exit 0 only if every case passes."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "repository")
        (root / "evalsets").mkdir(parents=True)
        (root / "app.py").write_text(APPLICATION)
        (root / "evalsets/bot.yaml").write_text(json.dumps(OURS))
        (root / "promptfooconfig.json").write_text(json.dumps(THEIRS))
        with (root / "evalsets/cases.csv").open("w") as table:
            table.write("question\n")
            table.writelines(f"Can I return item {number}?\n" for number in range(cases))
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "PROMPTFOO_PYTHON": sys.executable, **QUIET}
        log, started = Path(scratch, "log"), time.monotonic()
        with log.open("wb") as output:
            process = subprocess.Popen(command, cwd=root, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command[0]} failed:\n{log.read_text()[-2000:]}")
        return time.monotonic() - started, usage.ru_maxrss * 1.024e-3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("promptfoo", type=Path)
    peer, own = [parser.parse_args().promptfoo.absolute(), "eval", "--no-table"], [MIZAN, "run"]
    stay_on_loopback()
    runs = [(*measure(own, 1_000), *measure(peer, 1_000)) for _ in range(REPEATS)]
    ours, our_memory, theirs, their_memory = map(statistics.median, zip(*runs, strict=True))
    print(f"1,000 cases: {ours:.3g} s against promptfoo's {theirs:.3g} s, a ratio of {ours / theirs:.3f} (aim {AIM})")
    print(f"1,000 cases: {our_memory:.0f} MB against promptfoo's {their_memory:.0f} MB", flush=True)
    for cases in (10_000, 100_000):
        seconds, memory = measure(own, cases)
        print(f"{cases:,} cases: {seconds:.3g} s and {memory:.0f} MB, {memory / our_memory:.2f} times the memory")
    raise SystemExit(ours / theirs > AIM)


if __name__ == "__main__":
    main()
