"""Judge `local` and `local:<hub id or folder>`."""

import threading
from functools import cached_property
from typing import Any

from mizan_action.judges.local.jobs import ModelRequest, explanation_chat, job_for
from mizan_action.judges.local.model_process import ModelProcess
from mizan_action.judges.local.runtime import require_runtime
from mizan_action.judges.local.source import Source, source_of
from mizan_action.judges.protocol import Judge, JudgeError, Reply, Request
from mizan_action.judges.threads import in_daemon_thread
from mizan_action.support.settings import Settings


class LocalJudge(Judge):
    smoke_test = True
    max_concurrency = 1

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        super().__init__(name)
        self._model = model
        self._models = settings.path("model-dir")
        self._process: ModelProcess | None = None
        self._one_at_a_time = threading.Lock()

    @cached_property
    def _source(self) -> Source:
        return source_of(self._model)

    def key_material(self, request: Request) -> Any:
        return [
            "local",
            self._source.identity,
            job_for(self.as_chat(request)),
            [item.content() for item in request.media],
        ]

    def explanation_request(self, request: Request, verdict: Any) -> Request | None:
        return explanation_chat(self.as_chat(request), verdict)

    async def ask(self, request: Request) -> Reply:
        if request.media:
            media = request.media[0]
            raise JudgeError(
                f"The embedded judge reads text only, and '{media.name}' is {media.mime_type}. "
                "Choose a judge that takes media, such as gemini-3.5-flash or openai:<id>."
            )
        job = job_for(self.as_chat(request))
        reply = await in_daemon_thread(lambda: self._do(job))
        return reply._replace(model_version="@".join(self._source.identity[:2]))

    async def close(self) -> None:
        if self._process:
            self._process.stop()

    def _do(self, job: ModelRequest) -> Reply:
        from mizan_action.judges.local.store import quantised

        with self._one_at_a_time:
            if not self._process:
                require_runtime()
                self._process = ModelProcess(quantised(self._source, self._models))
            return self._process.perform(job)
