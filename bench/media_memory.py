"""Does memory grow with the number of images? Peak RSS of `mizan run` on 500 images against 50.

Run from the repository's root, on Linux or macOS: python -m bench.media_memory
It stays on loopback, and needs about 3 GB of scratch disk.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fakes.vertex import FakeVertex
from tests.fakes.vertex_storage import StorageEmulator
from tests.repos import MIZAN, Repo

COUNTS = (50, 500)
IMAGE_BYTES = 3 * 2**20
PATHS = {"staged, for the evaluation service": "pointwise", "inline, for structured output": "boul"}
# A child's peak starts from its parent's size, so a small process stands between the servers and the run.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class ForgetfulVertex(FakeVertex):
    """Counts the images that reach the judge, and keeps none."""

    images = 0

    def answer(self, seen, wrap):
        response = super().answer(seen, wrap)
        with self.lock:
            self.images += sum(len(content) == IMAGE_BYTES for _, content in seen.media)
        self.calls.clear()
        self.seen.clear()
        return response


def peak_mib(repo, kind, count):
    repo.template(kind=kind, prompt="Rate {{photo}}", inputs=[{"name": "photo", "modality": "image"}])
    repo.evalset(rows=[{"id": f"c{index}", "photo": f"{index}.png"} for index in range(count)])
    with tempfile.TemporaryDirectory() as home, StorageEmulator(home) as storage, ForgetfulVertex(storage) as vertex:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "NO_GCE_CHECK": "true"}
        environment |= vertex.environment(Path(home))
        command = [sys.executable, "-c", MEASURE, *MIZAN, "run", "--no-cache"]
        peak = int(subprocess.check_output(command, cwd=repo.root, env=environment))
        assert vertex.images == count, f"The judge saw {vertex.images} of {count} images."
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder))
        for index in range(max(COUNTS)):
            repo.write(f"evalsets/{index}.png", b"\x89PNG\r\n\x1a\n" + os.urandom(IMAGE_BYTES - 8))
        for name, kind in PATHS.items():
            few, many = (peak_mib(repo, kind, count) for count in COUNTS)
            print(f"{name}: {few:.0f} MiB for {COUNTS[0]}, {many:.0f} MiB for {COUNTS[1]}, ratio {many / few:.2f}")


if __name__ == "__main__":
    main()
