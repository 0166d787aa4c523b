"""What the label mizan:accept-regression covers: the reasons that were there when it was added."""

import logging
import re

from mizan_action.ci.github import pulls
from mizan_action.ci.github.api import GitHubError
from mizan_action.ci.github.comments import acceptable_keys
from mizan_action.ci.github.job import Job
from mizan_action.ci.github.payloads import Label, MergeGroup, PullRequest
from mizan_action.gate.run_verdict import Acceptance

LABEL = Label(name="mizan:accept-regression")

log = logging.getLogger("mizan")


def acceptance_of(job: Job, pull: PullRequest, comment_key: str) -> Acceptance | None:
    if LABEL not in pull.labels:
        return None
    # Whoever dispatches a run has named the very commit that they reviewed.
    if (job.event.action, job.event.label) == ("labeled", LABEL) or job.event_name == "workflow_dispatch":
        return Acceptance()
    try:
        # Only a fork's own run, which the fork controls anyway, goes by what that run reported.
        keys = acceptable_keys(job.api, pull.number, comment_key, relayed_too=job.event_name == "pull_request")
    except GitHubError as error:
        log.warning("Cannot read which reasons the label %s covers, so it covers none: %s.", LABEL.name, error)
        keys = frozenset()
    if keys is None and job.event.action in (None, "opened") and job.event_name != "merge_group":
        return Acceptance()
    return Acceptance(keys or frozenset())


def acceptance_in_queue(job: Job, group: MergeGroup, comment_key: str) -> Acceptance | None:
    """What the label covers in a merge queue, whose branch is named for its pull request."""
    if (named := re.search(r"/pr-(\d+)-[0-9a-f]+$", group.head_ref)) is None:
        return None
    try:
        return acceptance_of(job, pulls.pull_request(job.api, int(named[1])), comment_key)
    except GitHubError as error:
        log.warning("Cannot read the labels of pull request %s: %s.", named[1], error)
        return None
