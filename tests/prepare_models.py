"""Fill a folder for `pytest --models`: python -m tests.prepare_models FOLDER [MODEL...]"""

import logging
import sys
from pathlib import Path

from mizan_action.judges.embeddings.files import DEFAULT_MODEL, downloaded
from mizan_action.judges.local.source import TASK_MODELS, source_of
from mizan_action.judges.local.store import prepared

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"
"""It judges at chance, and shows that the plumbing works."""

if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mizan").setLevel(logging.INFO)
    for model in (SMALL_MODEL, *TASK_MODELS.values(), *sys.argv[2:]):
        print(prepared(source_of(model), Path(sys.argv[1]).expanduser()))
    print(downloaded(DEFAULT_MODEL, Path(sys.argv[1]).expanduser()))
