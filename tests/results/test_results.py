import base64
import hashlib
import platform
import re
import sqlite3
from contextlib import closing

import pytest

from mizan_action.results.record import Invocation, Outcome, Result, TemplateRef
from mizan_action.results.store import ResultsStore
from mizan_action.support.settings import load_settings
from tests.evals.commands import PNG, evaluate, fields, stored, template
from tests.library.commands import fails, get, succeeds
from tests.racing import race
from tests.repos import PROJECT_ROOT

pytestmark = pytest.mark.usefixtures("repo")

WRITER = """
import sys
from mizan_action.results.store import ResultsStore
from mizan_action.results.record import Result
from mizan_action.support.settings import load_settings

store = ResultsStore(load_settings())
template = {"id": "w/" + sys.argv[1], "version": "", "content_hash": "", "kind": "score"}
results = [Result(invocation={"command": ""}, template=template, outcome={"score": n}) for n in range(5)]
wait_for_the_others()
for result in results:
    store.add([result])
"""


@pytest.fixture
def store_file(home):
    return home / "config/mizan/action-results.db"


def add(score, at="2026-08-17T10:00:00.500000Z", metric="a/x", version="1.0.0", **outcome):
    reference = TemplateRef(id=metric, version=version, content_hash="", kind="score")
    outcome = Outcome(score=score, **outcome)
    result = Result(run_at=at, invocation=Invocation(command="eval run"), template=reference, outcome=outcome)
    ResultsStore(load_settings()).add([result])


def scores(*flags):
    return [result["Outcome"].get("Score") for result in stored(*flags)]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def test_an_eval_is_kept_with_its_provenance(repo, openai, store_file):
    provenance = {"method": "adaptive-generated", "recipe": "r_v1", "rubricMeta": [{"origin": "adaptive-generated"}]}
    repo.template("demo/t", "rubric", rubricGroups={"g": ["Is clear"]}, rubricProvenance=provenance)
    succeeds("registry", "import", ".")
    evaluate(response="Café")
    (result,) = stored()
    assert " ".join(result) == "RunID RunAt RunKind Mizan Invocation Template Autorater Rubric Inputs Outcome"
    assert re.fullmatch(r"[0-9A-HJKMNP-TV-Z]{26}", result["RunID"])
    assert (result["RunKind"], result["Invocation"]["HostLabel"]) == ("single", platform.node())
    assert list(result["Template"].values()) == [
        "demo/t",
        "1.0.0",
        get("demo/t")["ContentHash"],
        "rubric",
        "pack:demo@.",
    ]
    assert result["Rubric"] == {
        "Method": "adaptive-generated",
        "Recipe": "r_v1",
        "Origins": ["adaptive-generated"],
        "DetailMode": False,
    }
    assert result["Outcome"]["TokenUsage"] == {"PromptTokens": 100, "CandidatesTokens": 20, "TotalTokens": 120}
    assert succeeds("results", "show", result["RunID"].lower(), "-o", "json").json == result
    shown = succeeds("results", "show", result["RunID"]).stdout
    assert re.search(r"Rubric Scale: +\(not recorded\)\n", shown)
    assert f"response  text      inline  {sha256('Café'.encode())[:16]}…  Café\nScore:        5\n" in shown
    heading, row = succeeds("results", "list").stdout.splitlines()
    assert re.split("  +", heading) == ["RUN ID", "RUN AT", "METRIC", "OUTCOME", "MODEL"]
    assert row.split() == [result["RunID"], f"{result['RunAt'][:19]}Z", "demo/t@1.0.0", "5", "openai:judge"]
    assert store_file.stat().st_mode & 0o077 == 0


def test_no_store_and_no_host_label(openai, store_file):
    template()
    evaluate("--no-store")
    assert stored() == []
    assert "no result with run id 'x'" in fails("results", "show", "x")
    assert not store_file.exists()
    evaluate("--no-host-label")
    assert stored()[0]["Invocation"]["HostLabel"] == ""


@pytest.mark.parametrize(
    ("retention", "text", "media"),
    [("hybrid", True, False), ("inline", True, True), ("reference", False, False), ("odd", True, False)],
)
def test_retention(repo, openai, monkeypatch, store_file, retention, text, media):
    monkeypatch.setenv("MIZAN_RESULTS_RETENTION", retention)
    repo.write("cat.png", PNG)
    template(prompt="{{response}} {{photo}}")
    assert ("acts as hybrid" in evaluate("--file", "photo=cat.png", response="Private").stderr) == (retention == "odd")
    photo, response = stored()[0]["Inputs"]
    assert (b"Private" in store_file.read_bytes()) == text
    assert (response["Mode"], response["ContentHash"]) == ("inline" if text else "reference", sha256(b"Private"))
    assert photo == {
        "Field": "photo",
        "Modality": "image",
        "ContentHash": sha256(b"cat.png"),
        **({"Mode": "inline", "Inline": base64.b64encode(PNG).decode()} if media else {"Mode": "reference"}),
        "URI": "cat.png",
        "MimeType": "image/png",
        "FileHash": sha256(PNG),
    }


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("MIZAN_RESULTS_DB", "foreign.db/below/results.db", "Not a directory"),
        ("MIZAN_RESULTS_DB", "foreign.db", "another program's SQLite database"),
        ("MIZAN_RESULTS_BACKEND", "firestore", "is not offered"),
    ],
)
def test_a_broken_store_only_warns_for_eval(repo, openai, monkeypatch, variable, value, message):
    with closing(sqlite3.connect("foreign.db")) as connection:
        connection.execute("CREATE TABLE results (id)")
    before = (repo.root / "foreign.db").read_bytes()
    monkeypatch.setenv(variable, value)
    template()
    result = evaluate()
    assert result.stdout.startswith("Score:")
    assert re.search(f"warning: results store unavailable, result not persisted: .*{message}", result.stderr)
    assert message in fails("results", "list")
    assert (repo.root / "foreign.db").read_bytes() == before


def test_filters(repo):
    add(2, "2026-08-17T23:59:59.900000Z", "a/y")
    add(1, "2026-08-16T12:00:00.000000Z")
    add(3, "2026-08-18T00:00:00.000000Z", "ab/x")
    template("a/x", "--tag", "tone,live")
    succeeds("pack", "add", "packs/a", "--from", template("a/y", "--tag", "tone")["ID"])
    succeeds("registry", "delete", "a/y")
    assert scores() == [3, 2, 1]
    assert scores("--limit", 2) == [3, 2]
    assert scores("--limit", 10**30) == [3, 2, 1]
    assert scores("--metric", "a/y") == [2]
    assert scores("--namespace", "a") == scores("--tag", "tone") == [2, 1]
    assert (scores("--tag", "tone,live"), scores("--tag", "Tone")) == ([1], [])
    assert scores("--since", "2026-08-17") == [3, 2]
    assert scores("--since", "2026-08-18T02:00:00+02:00") == [3]
    assert scores("--until", "2026-08-17") == scores("--until", "2026-08-17T23:59:59Z") == [2, 1]
    assert "cannot be used together" in fails("results", "list", "--metric", "a/x", "--tag", "tone")
    for moment in ("yesterday", "2026-02-30", "0001-01-01T00:00:00+01:00"):
        assert "is not a date" in fails("results", "list", "--since", moment)


def test_summary():
    for score in (0, 0.6, 0.6, 1, None):
        add(score)
    add(4, version="2.0.0")
    add(None, metric="a/pair", version="")
    unscored, spread, single = succeeds("results", "summary", "--threshold", 0.6, "-o", "json").json
    assert unscored == {"template_id": "a/pair", "n": 0, "n_unscored": 1}
    assert (spread["n"], spread["n_unscored"], spread["min"], spread["max"]) == (4, 1, 0, 1)
    assert (spread["mean"], spread["stddev"]) == pytest.approx((0.55, 0.1275**0.5))
    assert spread["threshold"] == {"value": 0.6, "pass": 3, "fail": 1, "pass_rate": 0.75}
    assert [(each["lo"], each["count"]) for each in spread["buckets"]] == [
        (0, 1),
        (0.2, 0),
        (0.4, 0),
        (0.6, 2),
        (0.8, 1),
    ]
    assert single["buckets"] == [{"lo": 4, "hi": 4, "count": 1}]
    assert succeeds("results", "summary", "--threshold", 0.6).stdout.splitlines()[:3] == [
        "METRIC     N  UNSCORED  MEAN  MIN   MAX   STDDEV  PASS  FAIL  PASS RATE",
        "a/pair     0  1         -     -     -     -       -     -     -",
        "a/x@1.0.0  4  1         0.55  0.00  1.00  0.36    3     1     75%",
    ]
    assert "finite" in fails("results", "summary", "--threshold", "nan")


def test_trend():
    for score, day in ((1, 16), (2, 17), (5, 23)):
        criteria = {"per_criterion": [{"group": "g", "criterion": "c", "score": score - 1}]}
        add(score, f"2026-08-{day}T23:00:00.000000Z", rubric_detail=True, custom_output=criteria)
    add(None, "2026-08-24T00:00:00.000000Z", custom_output={"per_criterion": "an author's own key"})
    trend = ("results", "trend", "--metric", "a/x")
    assert [point["bucket"][-2:] for point in succeeds(*trend, "-o", "json").json] == ["16", "17", "23", "24"]
    weekly = (*trend, "--bucket", "week", "--per-criterion", "--since", "2026-08-17")
    criterion = {"group": "g", "criterion": "c", "n": 2, "mean": 2.5}
    assert succeeds(*weekly, "-o", "json").json == [
        {"bucket": "2026-08-17", "n": 2, "n_unscored": 0, "mean": 3.5, "per_criterion": [criterion]},
        {"bucket": "2026-08-24", "n": 0, "n_unscored": 1},
    ]
    assert succeeds(*weekly).stdout.splitlines()[-1].split() == ["2026-08-17", "g", "c", "2", "2.50"]


def test_eight_processes_create_and_write_at_once():
    race(WRITER, range(8))
    assert sorted(scores()) == sorted([*range(5)] * 8)


@pytest.mark.parametrize(
    "sample", sorted((PROJECT_ROOT / "tests/samples/results").glob("*.sql")), ids=lambda path: path.name
)
def test_every_released_schema_opens(sample, store_file, openai):
    store_file.parent.mkdir(parents=True)
    with closing(sqlite3.connect(store_file)) as connection:
        connection.executescript(sample.read_text())
    (result,) = stored("--metric", "sample/clear")
    assert (result["Outcome"]["Score"], result["Inputs"][1]["Inline"]) == (4, "A cat. score=4")
    assert "style  Is clear   4      Seen." in succeeds("results", "show", result["RunID"]).stdout
    template()
    succeeds("eval", "run", "--metric", "demo/t", *fields(response="Still writable"))
    assert len(stored()) == 2
