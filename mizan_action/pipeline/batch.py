"""A run with --batch: collect what earlier jobs have delivered, submit the rest, and say where things stand."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from mizan_action.errors import MizanError, UsageError
from mizan_action.gate.changes import Changes
from mizan_action.gate.record import SetResult
from mizan_action.judges.google.batch import Bucket
from mizan_action.judges.google.vertex import VertexJudge
from mizan_action.judges.protocol import JudgeError
from mizan_action.pipeline.judging import Judging, Progress
from mizan_action.pipeline.options import RunOptions
from mizan_action.pipeline.prepare import Prepared
from mizan_action.reports.numbers import money
from mizan_action.runner.asker import Asker
from mizan_action.runner.batch.asker import BatchAsker, KeptAnswerer, Sitting
from mizan_action.runner.batch.desk import Desk
from mizan_action.runner.batch.receipts import Receipts
from mizan_action.runner.batch.round import Round, open_round
from mizan_action.runner.batch.workspace import Workspace
from mizan_action.runner.cache import key_of
from mizan_action.runner.execute import judge_sets
from mizan_action.runner.ledger import Ledger
from mizan_action.runner.plan import PlannedMember, SetPlan
from mizan_action.sources.revisions import head_commit
from mizan_action.terminal_text import counted, one_line


def judging_in_batches(ready: Prepared, asker: Asker, ledger: Ledger, options: RunOptions) -> Judging:
    if any(_vertex_judge(member) for plan in ready.plans if plan.runs for member in plan.members):
        return BatchJudging(ready, asker, ledger, options)
    if any(plan.runs for plan in ready.plans):
        ledger.notices.append("Nothing went to batch prediction, which takes only Vertex AI judges, and no prebuilt.")
    return Judging(ready, asker, ledger, refresh=options.refreshes)


def _vertex_judge(member: PlannedMember) -> VertexJudge | None:
    """The member's judge, if its calls go to batch prediction."""
    can_wait = member.rules.kind != "prebuilt" and not member.rules.skipped
    return member.judge if can_wait and isinstance(member.judge, VertexJudge) else None


class BatchJudging(Judging):
    def __init__(self, ready: Prepared, asker: Asker, ledger: Ledger, options: RunOptions) -> None:
        super().__init__(ready, asker, ledger, refresh=options.refreshes)
        settings = ready.judges.settings
        if not settings["staging-bucket"]:
            raise UsageError(
                "--batch needs a Cloud Storage bucket for the job's files. "
                "Run 'mizan config set staging-bucket <bucket>', or set MIZAN_STAGING_BUCKET."
            )
        self._options, self._cache = options, ready.cache
        self._workspace = Workspace(Bucket(settings), Receipts(settings.path("cache-dir")), ExitStack())
        self._running = [plan for plan in ready.plans if plan.runs]
        self._members = [member for plan in self._running for member in plan.members if _vertex_judge(member)]
        self._status = ""
        """Why sets that have unmade calls are INCOMPLETE."""
        for plan in self._running:
            for name, side in (("head", plan), ("base", plan.base and plan.base.plan)):
                if side and side.answerer:
                    side.answerer = KeptAnswerer(side.answerer, f"{name} of {plan.rules.id}")

    def run(self, progress: Progress) -> list[SetResult]:
        try:
            with self._workspace.cleanup:
                return super().run(progress)
        except OSError as error:
            raise MizanError(f"Cannot keep the batch's files: {error}. Set TMPDIR to a folder with room.") from None

    async def _judge_cases(self, progress: Progress) -> None:
        try:
            current = await self._round()
        except JudgeError as error:
            for plan in self._running:
                plan.rules.blocked.append(str(error))
            return
        is_night = self._options.batch_ahead and not self._options.use_cache
        self.asker = asker = self._asker(current, finishes_online=is_night)
        await super()._judge_cases(progress)
        # What is judged again is too little, and comes in too many rounds, to wait for a job.
        self.asker = asker.online
        is_finished = not any(map(self._has_unmade_calls, self._running))
        try:
            if not is_finished:
                await self._submit(asker.sitting)
                self._status = _waiting(asker.sitting)
            elif current and is_night:
                await self._submit_ahead(current.successor())
            elif current and current.is_resumed:
                await current.end()
        except JudgeError as error:
            self._status = f"The batch could not be submitted. {error}"
            if is_finished:
                self.ledger.notices.append(f"The verdict stands, but the next run's batch was not prepared. {error}")
        self.ledger.notices[:0] = self._notices(asker.sitting)

    async def _round(self) -> Round | None:
        options = self._options
        if options.use_cache and not any(plan.answerer and plan.answerer.spec.http for plan in self._running):
            return None
        root = options.root.resolve()
        commit = options.use_cache and (options.revision or head_commit(root), options.base)
        name = [options.batch_name or str(root), options.sets, options.tags, options.model, commit]
        return await open_round(self._workspace, key_of(name).hex()[:32])

    def _asker(self, kept: Round | None, *, finishes_online: bool) -> BatchAsker:
        own = None if self._options.use_cache else kept
        judges = {judge.name: judge for member in self._members if (judge := _vertex_judge(member))}
        round_id, spending = own.header.id if own else "", self.asker.spending
        desks = {name: Desk(judge, round_id, self._workspace, spending) for name, judge in judges.items()}
        sitting = Sitting(desks, kept, own is not None, finishes_online)
        return BatchAsker(self.asker, own.cache if own else self._cache, sitting)

    async def _submit(self, sitting: Sitting) -> None:
        if sitting.round:
            await sitting.round.save()
        for desk in sitting.desks.values():
            await desk.submit()

    async def _submit_ahead(self, following: Round) -> None:
        """Tonight's answers, for the next night to collect. Members that are judged online wait until then."""
        asker, plans = self._asker(following, finishes_online=False), []
        for plan in self._running:
            members = [each if _vertex_judge(each) else replace(each, bound=None) for each in plan.members]
            plans.append(replace(plan, members=members))
        await judge_sets(plans, asker, lambda judgement: None)
        await self._submit(asker.sitting)
        self.ledger.notices += [f"For the next run: {notice}" for notice in _submissions(asker.sitting)]

    def _has_unmade_calls(self, plan: SetPlan) -> bool:
        cases = self.ledger.tallies[plan.rules.id].all_cases
        return any(mark.cause in ("budget", "stopped") for case in cases for mark in case.marks)

    async def _conclude(self, plan: SetPlan, changes: Changes) -> SetResult:
        result = await super()._conclude(plan, changes)
        if self._status and result.verdict == "INCOMPLETE" and self._has_unmade_calls(plan):
            result.reasons.insert(0, self._status)
        return result

    def _notices(self, sitting: Sitting) -> Iterator[str]:
        metrics = one_line(", ".join(dict.fromkeys(member.rules.metric for member in self._members)), 300)
        yield f"In batch prediction, by structured output and not Vertex AI's evaluation service: {metrics}."
        if sitting.round and sitting.round.is_resumed:
            yield f"This run continues that of {sitting.round.header.started_at:%Y-%m-%d %H:%M} UTC, with its answers."
        for desk in sitting.desks.values():
            yield from desk.inbox.notices
            if desk.stragglers:
                yield f"Judged online, because the batch had no reply: {counted(desk.stragglers, 'request')}."
        yield from _submissions(sitting)


def _submissions(sitting: Sitting) -> Iterator[str]:
    for desk in sitting.desks.values():
        if jobs := desk.outbox.jobs:
            submitted = sum(jobs.values())
            estimate = desk.estimate * submitted / len(desk.outbox.keys)
            cost = f", for about {money(estimate)}" if estimate else ""
            names = ", ".join(job.name for job in jobs)
            yield f"Submitted {counted(submitted, 'request')}{cost}, as {names}."


def _waiting(sitting: Sitting) -> str:
    jobs = sorted(job for desk in sitting.desks.values() for job in (*desk.awaited, *desk.outbox.jobs))
    states = ", ".join(f"{job.name.rpartition('/')[2]} is {job.state}" for job in jobs[:5])
    waiting = f"Waiting for {counted(len(jobs), 'batch job')} ({states}). Run the same command later to collect."
    return waiting if jobs else ""
