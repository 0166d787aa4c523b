"""Processes that start their work at the same moment."""

import subprocess
import sys


def race(script, names):
    """Runs `script` once for each name, which is its argument. It calls `wait_for_the_others()` when it is ready."""
    barrier = "import sys\ndef wait_for_the_others():\n    print(flush=True)\n    sys.stdin.read()\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racers = [subprocess.Popen([sys.executable, "-c", barrier + script, str(name)], **pipes) for name in names]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
        racer.stdout.close()
    assert [racer.wait() for racer in racers] == [0] * len(racers)
