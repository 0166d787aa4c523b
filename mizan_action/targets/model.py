"""A target that is a model with a prompt file. Its calls are paced, cached and budgeted like a judge's."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, cast

from mizan_action.calls.caller import Caller
from mizan_action.calls.spending import NotCalled
from mizan_action.cases.case import Case
from mizan_action.cases.chats import turns_of
from mizan_action.judges.inline_media import with_media_apart
from mizan_action.judges.protocol import BadReply, Chat, JudgeError
from mizan_action.manifests.base import Model
from mizan_action.manifests.effects import Hashed, Loosens
from mizan_action.manifests.evalset import EvalSet
from mizan_action.manifests.loader import Loaded
from mizan_action.manifests.placeholders import PLACEHOLDER, fill, placeholders
from mizan_action.manifests.text_files import open_text, resolve_inside
from mizan_action.metrics.structured import object_schema, texts_and_media
from mizan_action.support import limits
from mizan_action.support.findings import Finding
from mizan_action.targets.base import Answered, Side, Target, TargetError, TargetKind, answered
from mizan_action.validation.checked_set import CheckedSet
from mizan_action.validation.names import judge_faults


class ModelKeys(Model):
    model: Annotated[str, Hashed.YES, Loosens.NEVER] = ""
    prompt: Annotated[str, Hashed.YES, Loosens.NEVER] = ""
    """With model: the prompt's file."""


class ModelTarget(Target, TargetKind):
    added_keys = ModelKeys
    key = "model"

    @classmethod
    def faults(cls, checked: CheckedSet, spec: ModelKeys, *, has_kind: bool) -> Iterator[Finding]:
        model, prompt = checked.at("target", "model"), checked.at("target", "prompt")
        if checked.is_sound("target"):
            if spec.model and not spec.prompt:
                yield model.error("target", "A model target needs a prompt.", "Name the prompt's file in 'prompt'.")
            if spec.prompt and has_kind and not spec.model:
                fix = "Remove it, or list the file under 'watch'."
                yield prompt.error("target", "Only a model target has a prompt.", fix)
            yield from judge_faults(spec.model, model)

    @classmethod
    def placeholders(cls, evalset: Loaded[EvalSet], root: Path) -> list[str]:
        if not (prompt := cast(ModelKeys, evalset.value.spec.target).prompt):
            return []
        path = resolve_inside(root, root, prompt, evalset.at("spec", "target", "prompt"))
        with open_text(path, path.relative_to(root).as_posix()) as stream:
            return placeholders(stream.read(limits.FIELD_BYTES))

    def __init__(self, side: Side) -> None:
        super().__init__(side)
        keys, place = cast(ModelKeys, self.spec), side.plan.evalset.at("spec", "target", "prompt")
        self._model = side.judges.get(keys.model)
        with open_text(resolve_inside(self.root, self.root, keys.prompt, place), keys.prompt) as stream:
            self._prompt = stream.read()

    def missing_credentials(self) -> str:
        return self._model.missing_credentials()

    def question(self, case: Case) -> dict[str, Any]:
        """A prompt may use a mapped name even where the target is not typed, if no column has that name."""
        mapped = {} if self.typed else self._question(case, typed=True)
        return {name: mapped[name] for name in placeholders(self._prompt) if name in mapped} | super().question(case)

    async def answer(self, case: Case, caller: Caller) -> Answered:
        question = self.question(case)
        values = {name: question.get(name) for name in placeholders(self._prompt)}
        chat = self._chat({name: "" if value is None else value for name, value in values.items()})
        if isinstance(self.spec.output, list):
            wanted = f"Answer with one JSON object that has the keys {', '.join(self.spec.output)}."
            schema = object_schema({name: {"type": "string"} for name in self.spec.output})
            chat = replace(chat, reply_format=wanted, schema=schema)
        try:
            async with self.slots:
                reply, outputs = await caller.ask_timed(self._model, chat, self._read, self.latency_need(case))
        except NotCalled:
            raise
        except JudgeError as error:
            raise TargetError(f"The target's model failed. {error}") from None
        return answered(outputs, reply._replace(cost=caller.spending.account(self._model).cost_of(reply)))

    @property
    def strips_thinking(self) -> bool:
        """A model's reasoning is not its answer, unless the set says so."""
        return self.spec.strip_thinking or "strip_thinking" not in self.spec.model_fields_set

    def _chat(self, values: dict[str, Any]) -> Chat:
        if (whole := PLACEHOLDER.fullmatch(self._prompt.strip())) and (chat := _as_chat(whole[1], values[whole[1]])):
            return chat
        texts, media = texts_and_media(values)
        return Chat(fill(self._prompt, texts), media=media)

    def _read(self, text: str) -> dict[str, Any]:
        # Checked on reading, so that an empty reply in the cache is asked for again.
        if not text.strip():
            raise BadReply(
                "Its message is null or empty, as when a model only reasons or calls a tool. "
                "Check the prompt, and the server's limit on tokens."
            )
        return self.outputs(text)


def _as_chat(name: str, value: Any) -> Chat | None:
    """The value as a chat, or None if it is no list of turns."""
    value, media = with_media_apart(name, value)
    try:
        turns = turns_of(value)
        if turns is None:
            return None
        if turns[-1].role != "user":
            raise ValueError("its last turn is not the user's")
    except ValueError as error:
        fix = "Correct the chat, or put words around the placeholder to send it as text."
        raise TargetError(f"The chat in '{name}' cannot be sent to a model: {error}. {fix}") from None
    system = [turn.text for turn in takewhile(lambda turn: turn.role == "system", turns)]
    return Chat(turns[-1].text, "\n\n".join(system), media=tuple(media), earlier=tuple(turns[len(system) : -1]))
