"""The one open issue that tracks a series' drift."""

from mizan_action.ci.github.api import Api
from mizan_action.ci.github.comments import own_login
from mizan_action.ci.github.payloads import Account, Issue, parsed
from mizan_action.support.text import inert, one_line

_TITLE_CHARACTERS = 250


def keep_issue(api: Api, series: str, title: str, markdown: str) -> None:
    """Open it, or bring it up to date. Its title is the maintainers' to change."""
    author, body = own_login(api), f"{_marker(series)}\n{markdown}"

    def ours() -> list[Issue]:
        return _open_issues(api, author, series)

    if not (issues := ours()):
        api.write("POST", "issues", {"title": one_line(inert(title), _TITLE_CHARACTERS), "body": body}, landed=ours)
        # Another run may have opened one too. Everyone keeps the oldest.
        issues = ours()
    if issues and issues[0].body != body:
        api.write("PATCH", f"issues/{issues[0].number}", {"body": body})
    for extra in issues[1:]:
        api.write("PATCH", f"issues/{extra.number}", {"state": "closed", "state_reason": "not_planned"})


def close_issue(api: Api, series: str, markdown: str) -> None:
    """What the issue last said of the drift stays, below how it ended."""
    marker = _marker(series)
    for issue in _open_issues(api, own_login(api), series):
        earlier = (issue.body or "").removeprefix(marker)
        body = f"{marker}\n{markdown}\n\n---\n\n**While it was open:**\n{earlier}"
        fitting = body if len(body.encode()) <= 65_000 else f"{marker}\n{markdown}"
        api.write("PATCH", f"issues/{issue.number}", {"body": fitting, "state": "closed", "state_reason": "completed"})


def _marker(series: str) -> str:
    """Later releases must find the issues of this one."""
    return f"<!-- mizan-action v1 drift={series} -->"


def _open_issues(api: Api, author: str, series: str) -> list[Issue]:
    listed = (parsed(Issue, item) for item in api.pages("issues", state="open", sort="created", direction="asc"))
    return [
        issue
        for issue in listed
        if not issue.pull_request
        and issue.user == Account(login=author)
        and (issue.body or "").startswith(_marker(series))
    ]
