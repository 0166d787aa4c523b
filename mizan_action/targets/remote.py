"""Targets that are reached over the network: a deployment's URL, or a model with a prompt file."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from mizan_action.calls.caller import Caller
from mizan_action.calls.spending import NotCalled
from mizan_action.cases.case import Case
from mizan_action.cases.chats import turns_of
from mizan_action.judges.http import JsonPoster, status_error
from mizan_action.judges.inline_media import with_media_apart
from mizan_action.judges.pacing import Pacer
from mizan_action.judges.protocol import BadReply, Chat, Judge, JudgeError
from mizan_action.judges.streams import joined
from mizan_action.manifests.placeholders import PLACEHOLDER, fill, placeholders
from mizan_action.manifests.target import TargetSpec
from mizan_action.manifests.text_files import open_text, resolve_inside
from mizan_action.metrics.binding import Defaults
from mizan_action.metrics.structured import object_schema, texts_and_media
from mizan_action.support import limits
from mizan_action.support.findings import Place
from mizan_action.support.redaction import redacted, url_secrets
from mizan_action.support.text import one_line
from mizan_action.targets.base import Target, TargetError
from mizan_action.targets.called import CalledTarget


class HttpTarget(CalledTarget):
    """What is deployed can change unseen, so its answers are never cached."""

    def __init__(self, spec: TargetSpec, root: Path, defaults: Defaults, variable: str, url: str) -> None:
        super().__init__(spec, root, defaults)
        self._variable = variable
        self._url = url
        self._poster = JsonPoster(url, {}, spec.timeout, variable)
        self._pacer = Pacer(spec.concurrency)

    def key_material(self, question: dict[str, Any]) -> None:
        return None

    def missing_credentials(self) -> str:
        return "" if self._url else f"{self._variable} is not set"

    async def call(self, question: dict[str, Any]) -> str:
        if not self._url:
            raise TargetError(f"{self._variable} is not set. Set it to the URL that answers the cases.")
        try:
            return await self._pacer.call(lambda: self._post(question))
        except JudgeError as error:
            raise TargetError(str(error)) from None

    async def _post(self, question: dict[str, Any]) -> str:
        try:
            answer = await self._poster.post(question)
        except JudgeError as error:
            raise JudgeError(str(error)) from None  # Not retried: a slow or absent deployment is a result.
        secrets = [self._url, *url_secrets(self._url)]
        if not 200 <= answer.status < 300:
            said = one_line(redacted(answer.text, secrets), 500)
            if answer.status == 429:
                raise status_error("The target", answer.status, said, answer.retry_after)
            raise JudgeError(f"The target answered {answer.status}: {said}")
        try:
            # A secret may be split between two events, or be quoted from one in an error.
            text = redacted(joined(redacted(answer.exact_text(), secrets), answer.headers), secrets)
        except BadReply as error:
            raise JudgeError(f"The target's answer cannot be read. {error}") from None
        if answer.status == 204 or (text.strip() == "null" and "json" in answer.headers.get("Content-Type", "")):
            raise JudgeError(f"The target answered {answer.status} with null or no content. Have it send its answer.")
        if len(text.encode()) > limits.FIELD_BYTES:
            raise JudgeError(f"The target's answer is longer than {limits.FIELD_BYTES // limits.MIB} MiB.")
        return text

    async def close(self) -> None:
        await self._poster.close()


class ModelTarget(Target):
    """Its calls are paced, cached, counted and budgeted like a judge's."""

    def __init__(self, spec: TargetSpec, root: Path, defaults: Defaults, model: Judge, place: Place) -> None:
        super().__init__(spec, root, defaults)
        self._model = model
        with open_text(resolve_inside(root, root, spec.prompt, place), spec.prompt) as stream:
            self._prompt = stream.read()

    def missing_credentials(self) -> str:
        return self._model.missing_credentials()

    def question(self, case: Case) -> dict[str, Any]:
        """A prompt may use a mapped name even where the target is not typed, if no column has that name."""
        mapped = {} if self.typed else self._question(case, typed=True)
        return {name: mapped[name] for name in placeholders(self._prompt) if name in mapped} | super().question(case)

    async def answer(self, case: Case, caller: Caller) -> dict[str, Any]:
        question = self.question(case)
        values = {name: question.get(name) for name in placeholders(self._prompt)}
        chat = self._chat({name: "" if value is None else value for name, value in values.items()})
        if isinstance(self.spec.output, list):
            wanted = f"Answer with one JSON object that has the keys {', '.join(self.spec.output)}."
            schema = object_schema({name: {"type": "string"} for name in self.spec.output})
            chat = replace(chat, reply_format=wanted, schema=schema)
        try:
            async with self.slots:
                return await caller.ask(self._model, chat, self._read)
        except NotCalled:
            raise
        except JudgeError as error:
            raise TargetError(f"The target's model failed. {error}") from None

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
    """None if the value is no list of turns."""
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
