"""An embedding model in ONNX, run on this machine's CPU."""

import json
import threading
from pathlib import Path
from typing import Any

from mizan_action.judges.embeddings.base import Embedder, packed
from mizan_action.judges.embeddings.files import NEEDS, downloaded, folder_named, identity, weights_in
from mizan_action.judges.protocol import JudgeError, Reply, Request, Unusable
from mizan_action.judges.threads import in_daemon_thread
from mizan_action.support.settings import Settings
from mizan_action.support.text import one_line

# For a model that does not say. The usual small ones accept 512 tokens, but were not trained on so many.
_USUAL_WINDOW = 256


class CpuEmbedder(Embedder):
    is_free = True
    max_concurrency = 1

    def __init__(self, name: str, root: Path, settings: Settings) -> None:
        super().__init__(name)
        self._folder, self._identity = folder_named(name, root), identity(name, root)
        self._models = settings.path("model-dir")
        self._encoder: _Encoder | None = None
        self._one_at_a_time = threading.Lock()

    def key_material(self, request: Request) -> Any:
        return ["embedding", self._identity, self.as_chat(request).prompt]

    async def ask(self, request: Request) -> Reply:
        text = self.as_chat(request).prompt
        return Reply(packed(await in_daemon_thread(lambda: self._embed(text))))

    def _embed(self, text: str) -> list[float]:
        with self._one_at_a_time:
            try:
                self._encoder = self._encoder or _Encoder(self._folder or downloaded(self.name, self._models))
                return self._encoder.embed(text)
            except JudgeError:
                raise
            except ImportError as error:
                fix = "Install it, or name a hosted model, as in 'model: openai:text-embedding-3-small'."
                raise Unusable(f"{self.name} needs the package {error.name}. {fix}") from None
            except Exception as error:  # Both libraries raise plain exceptions.
                raise Unusable(f"Cannot run {self.name}: {one_line(str(error), 200).rstrip('.')}. {NEEDS}") from None


class _Encoder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        if (weights := weights_in(folder)) is None:
            raise Unusable(f"{folder} holds no embedding model. {NEEDS}")
        self._session = onnxruntime.InferenceSession(str(weights), providers=["CPUExecutionProvider"])
        self._takes_first = _setting(folder / "1_Pooling/config.json", "pooling_mode_cls_token")
        window = _setting(folder / "sentence_bert_config.json", "max_seq_length") or min(
            _setting(folder / "tokenizer_config.json", "model_max_length") or _USUAL_WINDOW, _USUAL_WINDOW
        )
        # Left as the file has it, a tokenizer may cut a text short and pad it.
        described = json.loads((folder / "tokenizer.json").read_bytes()) | {"truncation": None, "padding": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(described))
        self._window = window

    def embed(self, text: str) -> list[float]:
        """A text that is longer than the window is read in equal parts, whose vectors are averaged."""
        import numpy as np

        marked = list(self._tokenizer.encode(text).ids)
        bare = list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        start = next(at for at in range(len(marked) + 1) if marked[at : at + len(bare)] == bare)
        opening, closing = marked[:start], marked[start + len(bare) :]
        count = max(1, -(-len(bare) // (self._window - len(opening) - len(closing))))
        vectors = [self._vector([*opening, *part, *closing]) for part in np.array_split(bare, count)]
        return list(map(float, np.mean(vectors, axis=0)))

    def _vector(self, tokens: list[int]) -> Any:
        import numpy as np

        ids = np.array([tokens], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        pooled = [each.name for each in self._session.get_outputs() if each.name == "sentence_embedding"]
        vector = self._session.run(pooled or None, inputs)[0][0]
        if not pooled:
            vector = vector[0] if self._takes_first else vector.mean(axis=0)
        return vector / np.linalg.norm(vector)


def _setting(file: Path, key: str) -> Any:
    return json.loads(file.read_bytes()).get(key) if file.is_file() else None
