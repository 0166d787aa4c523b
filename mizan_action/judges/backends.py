"""The table of back ends, and the choice of a judge."""

import logging
from importlib import import_module
from typing import Literal, NamedTuple

from mizan_action.judges.protocol import Judge
from mizan_action.manifests.model_names import Backend, misrouted, parse_judge_name, prefix_hint
from mizan_action.support.errors import UsageError
from mizan_action.support.settings import Settings

log = logging.getLogger("mizan")

BUILT_IN_GOOGLE_JUDGE = "gemini-3.5-flash"

# Named rather than imported, so that a run loads only the back ends that it uses.
BACKENDS: dict[Backend, str] = {
    "vertex": "google.vertex:VertexJudge",
    "gemini": "google.gemini:GeminiJudge",
    "openai": "openai:OpenAIJudge",
    "local": "local.judge:LocalJudge",
}


class Chosen(NamedTuple):
    name: str
    source: Literal["flag", "set", "template", "config-default", "builtin"]


def choose_judge(
    settings: Settings, *, flag: str = "", by_set: str = "", by_template: str = "", by_project: str = ""
) -> Chosen:
    """The first that is named. The set's choice is the member's, or else the whole set's."""
    candidates = (
        Chosen(flag, "flag"),
        Chosen(by_set, "set"),
        Chosen(by_template, "template"),
        Chosen(settings["default-model"] or by_project, "config-default"),
        Chosen(BUILT_IN_GOOGLE_JUDGE if settings["project-id"] else "local", "builtin"),
    )
    return next(candidate for candidate in candidates if candidate.name)


def default_judge_name(settings: Settings) -> str:
    return choose_judge(settings).name


class Judges:
    """The judges of one run, each made once."""

    def __init__(self, settings: Settings, *, batch: bool = False) -> None:
        self.settings = settings
        self.batch = batch
        """Batch prediction takes structured output alone."""
        self._by_name: dict[str, Judge] = {}

    def get(self, name: str) -> Judge:
        if name not in self._by_name:
            try:
                backend, model = parse_judge_name(name)
            except ValueError as error:
                raise UsageError(str(error)) from None
            if backend == "vertex" and (fix := prefix_hint(name)):
                log.warning("%s %s", misrouted(name), fix, extra={"once": True})
            module, _, class_name = BACKENDS[backend].partition(":")
            factory = getattr(import_module(f"mizan_action.judges.{module}"), class_name)
            self._by_name[name] = factory(name, model, self.settings)
        return self._by_name[name]

    async def close(self) -> None:
        for judge in self._by_name.values():
            await judge.close()
