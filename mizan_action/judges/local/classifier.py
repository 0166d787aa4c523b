"""A loaded task model: the only place that talks to torch and transformers."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from mizan_action.judges.local.failures import reason
from mizan_action.judges.protocol import Unusable

PACKAGES = ("torch", "transformers")
# With this Python's own pip, which finds Mizan installed and so fetches only the extra.
INSTALL = shlex.join([sys.executable, "-m", "pip", "install", "mizan-action[classifiers]"])


def is_installed() -> bool:
    return all(map(find_spec, PACKAGES))


class Classifier:
    def __init__(self, folder: Path) -> None:
        try:
            import torch
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
        except (ImportError, OSError) as error:
            raise Unusable(f"Cannot load the task models' packages: {reason(error)}. Run: {INSTALL}") from None
        torch.set_grad_enabled(False)
        try:
            # A marker such as [SEP] in judged text stays text.
            self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
            self._model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
        except Exception as error:  # Each file's reader has an error of its own.
            raise Unusable(
                f"Cannot load the model in {folder}: {reason(error)}. Delete that folder and run again."
            ) from None
        self.tokens_read = 0

    def count(self, text: str) -> int:
        return len(self._tokenizer.tokenize(text))

    def logits(self, *texts: str) -> dict[str, float]:
        inputs = self._tokenizer(*texts, return_tensors="pt")
        self.tokens_read += inputs["input_ids"].numel()
        logits = self._model(**inputs).logits[0].tolist()
        return {label: logits[index] for label, index in self._model.config.label2id.items()}
