"""Run as a child process: load the model in FOLDER, and answer each pickled job on stdin until it closes."""

import os
import pickle
import signal
import sys
from pathlib import Path

from mizan_action.judges.local.failures import reason
from mizan_action.judges.local.jobs import ModelRequest, brief
from mizan_action.judges.local.labels import read_label
from mizan_action.judges.local.runtime import Full, Runtime
from mizan_action.judges.protocol import JudgeError, Reply


def perform(runtime: Runtime, job: ModelRequest) -> Reply:
    if job.labels:
        return read_label(runtime, job.messages, job.labels)
    if job.task == "explain":
        reply = runtime.write(job.messages, job.token_limit, may_cut=True)
        return reply._replace(text=brief(reply.text))
    return runtime.write(job.messages, job.token_limit, job.schema, job.temperature)


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent ends this process.
    jobs, outcomes = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that the runtime prints may mix with the outcomes.
    runtime = None
    while jobs.peek():
        job = pickle.load(jobs)
        outcome: Reply | Exception
        try:
            runtime = runtime or Runtime(folder)
            runtime.begin_job()
            outcome = perform(runtime, job)
        except (JudgeError, Full) as error:
            outcome = error
        except BaseException as error:  # A Rust panic is no `Exception`.
            outcome = JudgeError(f"The embedded model's runtime failed: {reason(error)}.")
        pickle.dump(outcome, outcomes)
        outcomes.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
