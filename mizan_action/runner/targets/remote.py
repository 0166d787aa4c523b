"""Targets that are reached over the network: a deployment's URL, or a model with a prompt file."""

from pathlib import Path
from typing import Any

from mizan_action import limits
from mizan_action.cases.case import Case
from mizan_action.cases.values import as_text
from mizan_action.findings import Place
from mizan_action.judges.http import JsonPoster, status_error
from mizan_action.judges.pacing import Pacer
from mizan_action.judges.protocol import Chat, Judge, JudgeError
from mizan_action.manifests.evalset import Target
from mizan_action.manifests.placeholders import fill, placeholders
from mizan_action.manifests.text_files import open_text, resolve_inside
from mizan_action.metrics.binding import Defaults
from mizan_action.metrics.structured import object_schema
from mizan_action.redaction import redacted, url_secrets
from mizan_action.runner.asker import Asker
from mizan_action.runner.spending import BudgetSpent
from mizan_action.runner.targets.base import Answerer, TargetError
from mizan_action.runner.targets.called import CalledAnswerer
from mizan_action.terminal_text import one_line


class HttpAnswerer(CalledAnswerer):
    """What is deployed can change unseen, so its answers are never cached."""

    def __init__(self, spec: Target, root: Path, defaults: Defaults, variable: str, url: str) -> None:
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
        text = redacted(answer.text, [self._url, *url_secrets(self._url)])
        if answer.status == 429:
            raise status_error("The target", answer.status, one_line(text, 500), answer.retry_after)
        if not 200 <= answer.status < 300:
            raise JudgeError(f"The target answered {answer.status}: {one_line(text, 500)}")
        if len(text.encode()) > limits.FIELD_BYTES:
            raise JudgeError(f"The target's answer is longer than {limits.FIELD_BYTES // limits.MIB} MiB.")
        return text

    async def close(self) -> None:
        await self._poster.close()


class ModelAnswerer(Answerer):
    """Its calls are paced, cached, counted and budgeted like a judge's."""

    def __init__(self, spec: Target, root: Path, defaults: Defaults, model: Judge, place: Place) -> None:
        super().__init__(spec, root, defaults)
        self._model = model
        with open_text(resolve_inside(root, root, spec.prompt, place), spec.prompt) as stream:
            self._prompt = stream.read()

    def missing_credentials(self) -> str:
        return self._model.missing_credentials()

    async def answer(self, case: Case, asker: Asker) -> dict[str, Any]:
        question = self.question(case)
        prompt = fill(self._prompt, {name: as_text(question.get(name, "")) for name in placeholders(self._prompt)})
        chat = Chat(prompt)
        if isinstance(self.spec.output, list):
            wanted = f"Answer with one JSON object that has the keys {', '.join(self.spec.output)}."
            schema = object_schema({name: {"type": "string"} for name in self.spec.output})
            chat = Chat(prompt, reply_format=wanted, schema=schema)
        try:
            async with self.slots:
                return await asker.ask(self._model, chat, self.outputs)
        except BudgetSpent:
            raise
        except JudgeError as error:
            raise TargetError(f"The target's model failed. {error}") from None
