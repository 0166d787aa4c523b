import json
import signal
import subprocess
import sys
import threading
import time

import pytest

from mizan_action.judges.backends import Judges
from mizan_action.support.settings import load_settings
from tests.fakes.server import Response
from tests.fakes.vertex import API_KEY, error, like_a_model
from tests.judges.google.asking import evaluate, in_turn
from tests.repos import MIZAN, PROJECT_ROOT, responses

BOTH_PATHS = pytest.mark.parametrize("kind", ["pointwise", "boul"])
PER_DAY = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}


def cases(repo, kind, count):
    repo.template(kind=kind)
    repo.evalset(rows=responses(*map(str, range(count))))


@BOTH_PATHS
@pytest.mark.parametrize(
    ("refusal", "fix"),
    [
        (error(401, "Invalid credentials."), "gcloud auth application-default login"),
        (error(403, "Permission denied."), "roles/aiplatform.user"),
        (error(403, "Not used before.", {"reason": "SERVICE_DISABLED"}), "Enable the API"),
        (error(403, "Failed to call the autorater model. Please retry."), "roles/aiplatform.serviceAgent"),
        (error(429, "Quota exceeded.", PER_DAY), "The quota is spent"),
    ],
)
def test_a_lasting_refusal_stops_the_run_with_one_message(repo, vertex, kind, refusal, fix):
    cases(repo, kind, 10)
    vertex.judge = in_turn(refusal)
    done = repo.run("--concurrency", "1")
    [reason] = done.json["sets"][0]["reasons"]
    assert (done.code, done.json["calls"]["made"]) == (3, 1)
    assert fix in reason


@BOTH_PATHS
@pytest.mark.parametrize("fault", [error(429, "Slow down."), error(503, "Busy."), error(499, "Cancelled."), "hang up"])
def test_a_passing_fault_is_retried(repo, vertex, kind, fault):
    repo.template(kind=kind)
    fault = fault if isinstance(fault, Response) else lambda handler: None
    vertex.judge = lambda seen: fault if len(vertex.seen) < 3 else like_a_model(seen)
    assert (evaluate().code, len(vertex.seen)) == (0, 3)


@BOTH_PATHS
def test_the_libraries_add_no_retries_of_their_own(repo, vertex, kind):
    repo.template(kind=kind)
    vertex.judge = in_turn(error(503, "Busy."))
    assert (evaluate().code, len(vertex.seen)) == (1, 7)


@BOTH_PATHS
def test_a_call_times_out(repo, vertex, monkeypatch, kind):
    repo.template(kind=kind)
    monkeypatch.setenv("MIZAN_JUDGE_TIMEOUT", "0.05")
    vertex.judge = in_turn(lambda handler: time.sleep(0.5))
    assert "MIZAN_JUDGE_TIMEOUT" in evaluate().stderr


def test_the_delay_that_google_asks_for_is_kept(repo, vertex):
    repo.template()
    arrivals, wait = [], error(429, "Slow down.", {"retryDelay": "0.3s"})
    vertex.judge = lambda seen: arrivals.append(time.monotonic()) or (like_a_model(seen) if arrivals[1:] else wait)
    assert evaluate().code == 0
    assert arrivals[1] - arrivals[0] >= 0.3


@pytest.mark.parametrize(
    ("variable", "value", "model", "said"),
    [
        ("MIZAN_PROJECT_ID", "", "gemini-3.5-flash", "project ID not set"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "", "gemini-3.5-flash", "none were found. Run 'gcloud auth"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "gone.json", "gemini-3.5-flash", "gone.json was not found"),
        ("GEMINI_API_KEY", "", "gemini:gemini-3.5-flash", "needs GEMINI_API_KEY"),
    ],
)
def test_what_is_missing_is_named_without_a_call(repo, vertex, monkeypatch, variable, value, model, said):
    cases(repo, "boul", 40)
    assert not Judges(load_settings()).get(model).missing_credentials()
    monkeypatch.setenv(variable, value)
    assert Judges(load_settings()).get(model).missing_credentials()
    [reason] = repo.run("--model", model).json["sets"][0]["reasons"]
    assert said in reason and not vertex.calls


def test_a_refused_sign_in_does_not_show_the_token(repo, home):
    repo.template()
    (home / "oidc").write_text("an-expired-oidc-token")
    done = evaluate()
    assert "invalid_grant" in done.stderr and "an-expired" not in done.stderr


@pytest.mark.parametrize("key", ["a-wrong-key-0123456789", "a-wrong\nkey", "a-wrong-kéy"])
def test_a_wrong_key_is_not_shown(repo, monkeypatch, key):
    repo.template()
    monkeypatch.setenv("GEMINI_API_KEY", key)
    done = evaluate("--model", "gemini:gemini-3.5-flash")
    assert "GEMINI_API_KEY" in done.stderr and "a-wrong" not in done.stderr


@pytest.mark.parametrize("flags", [(), ("--engine", "genai"), ("--model", "gemini:gemini-3.5-flash")])
@pytest.mark.parametrize("answer", [lambda text: error(400, text), lambda text: {"score": 1, "explanation": text}])
def test_an_echoed_secret_is_not_shown(repo, vertex, flags, answer):
    repo.template(kind="pointwise")
    vertex.judge = lambda seen: answer(f"You sent {next(iter(vertex.tokens), API_KEY)}")
    done = evaluate(*flags)
    assert "You sent ***" in done.stdout + done.stderr


def test_the_key_follows_no_redirect(repo, vertex, openai):
    repo.template()
    vertex.judge = in_turn(Response(307, {}, {"location": openai.url}))
    assert evaluate("--model", "gemini:gemini-3.5-flash").code == 1
    assert not openai.calls


@BOTH_PATHS
def test_a_token_is_refreshed_before_it_expires(repo, vertex, kind):
    cases(repo, kind, 3)
    vertex.token_seconds = 60

    def outlasting_the_token(seen):
        vertex.tokens.update(dict.fromkeys(vertex.tokens, 0))
        return like_a_model(seen)

    vertex.judge = outlasting_the_token
    assert repo.run("--concurrency", "1").code == 0
    sent = [call.headers["authorization"] for call in vertex.calls if call.path != "/sts"]
    assert len(sent) == len(set(sent)) == 3


@BOTH_PATHS
def test_32_calls_are_in_flight_at_once_on_one_token(repo, vertex, kind):
    cases(repo, kind, 32)
    everyone = threading.Barrier(32, timeout=30)
    vertex.judge = lambda seen: (everyone.wait(), like_a_model(seen))[1]
    assert repo.run("--concurrency", "32").code == 0
    assert len(vertex.tokens) == 1


def test_ctrl_c_ends_a_run_whose_calls_hang(repo, vertex):
    cases(repo, "boul", 4)
    arrived, over = threading.Event(), threading.Event()
    vertex.judge = in_turn(lambda handler: (arrived.set(), over.wait(60)))
    with subprocess.Popen([*MIZAN, "run"], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert arrived.wait(60)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=20)[1]
        finally:
            over.set()
    assert process.returncode == 130


def test_no_google_library_is_imported_unless_google_is_called(repo, vertex, openai):
    repo.template("demo/native", kind="pointwise")
    repo.template()
    repo.evalset(members=["demo/good", "demo/native"], rows=responses("a"))
    assert repo.run("--model", "gemini-3.5-flash").code == 0
    commands = [["validate"], ["run"], ["run", "--model", "gemini-3.5-flash"], ["plan", "--model", "gemini:new"]]
    script = (
        f"import json, sys\nsys.path.append({str(PROJECT_ROOT)!r})\nfrom tests.repos import mizan\n"
        f"codes = [mizan(*command).code for command in {commands}]\n"
        "loaded = [name for name, module in sys.modules.items() if getattr(module, '__file__', None)]\n"
        "print(json.dumps([codes, [name for name in loaded if name.startswith(('google', 'grpc'))]]))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == [[0, 0, 0, 0], []]
    assert len(openai.calls) == 2


@BOTH_PATHS
def test_the_quota_project_is_sent(repo, vertex, monkeypatch, kind):
    repo.template(kind=kind)
    monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "who-pays")
    assert evaluate().code == 0
    assert vertex.calls[-1].headers["x-goog-user-project"] == "who-pays"
