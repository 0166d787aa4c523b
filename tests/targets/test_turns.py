"""Set-ups that install into a place that both sides share."""

import pytest

from tests.targets.apps import App, sh


@pytest.fixture
def app(repo, openai, tmp_path):
    """Its set-up installs its tone outside the repository, and its command answers from there."""
    app, shared, log = App(repo.root), tmp_path / "installed", tmp_path / "set-ups"
    app.write("tone.txt", "fine")
    app.install = f"echo none > {shared}; sleep 0.02; cp tone.txt {shared}; echo $(cat tone.txt) >> {log}"
    app.command = sh(f"sleep 0.01; cat {shared}")
    app.installed, app.set_ups = shared.read_text, lambda: log.read_text().split()
    return app


def start(app, setup=None):
    app.start(app.command, setup=sh(setup or app.install), cases=9)
    app.ruin("tone.txt")


@pytest.mark.parametrize(
    ("steps", "set_ups"),
    [
        (["base", "head"], "fine rude"),
        (["head", "base"], "rude fine rude"),
        (["base & head"], "fine rude"),
        (["base", "head", "base confirm", "head confirm", "head refresh"], "fine rude fine rude"),
    ],
)
def test_each_side_answers_on_its_own_set_up_in_any_order(app, steps, set_ups):
    start(app)
    expected = ["fine" if "base" in part else "rude" for step in steps for part in step.split(" & ")]
    assert (app.ask(*steps), app.set_ups(), app.installed()) == (expected, set_ups.split(), "rude")


def test_a_run_fails_on_the_heads_own_code(app):
    start(app)
    assert (app.run("--base", "main").code, app.installed()) == (1, "rude")


def test_the_heads_set_up_is_left_standing_though_its_answers_were_cached(app):
    start(app)
    app.ask("head")
    assert (app.ask("head", "base"), app.set_ups()) == (["rude", "fine"], ["rude", "fine", "rude"])
    app.ask("head", "base")
    assert len(app.set_ups()) == 3


def test_the_heads_set_up_is_left_standing_after_the_bases_has_failed(app):
    start(app, f"{app.install}; grep -q rude tone.txt")
    assert ("set-up (sh) exited with status 1" in app.ask("base")[0], app.set_ups()) == (True, ["fine", "rude"])


def test_a_set_up_that_cannot_be_put_back_is_told_of(app):
    start(app, f"grep -q fine tone.txt && {{ {app.install}; }}")
    assert app.ask("base") == ["fine"]
    assert app.notices[0].startswith("demo/set: what the base's set-up installed may still be in place")


def test_sets_share_their_turns_and_equal_set_ups(app):
    app.target([*app.command, "second"], set_id="demo/second", setup=sh(app.install))
    app.target([*app.command, "third"], set_id="demo/third")
    start(app)
    assert app.ask("base", "head", "base confirm & head confirm") == ["fine", "rude", "fine", "rude"]
    assert (len(app.set_ups()) <= 4, app.installed()) == (True, "rude")


def test_a_base_whose_set_up_nothing_would_undo_is_not_run(app):
    start(app)
    app.target(app.command)
    assert "nothing would undo what it installs" in app.ask("base")[0]


def test_a_base_without_a_set_up_does_not_answer_on_the_heads(app):
    app.start(sh(f"{app.command[2]} || echo fine"))
    app.target(app.command, setup=sh(app.install))
    app.ruin("tone.txt")
    base, head, again = app.ask("base", "head", "base confirm")
    assert (base, head, "has none to undo" in again) == ("fine", "rude", True)


def test_a_server_that_a_set_up_starts_lasts_for_its_sides_turn(app, tmp_path):
    served = tmp_path / "served"
    serve = f"while :; do cp tone.txt {served}.$$; mv {served}.$$ {served}; sleep 0.01; done & echo Started"
    app.start(sh(f"rm -f {served}; sleep 0.05; until cat {served}; do sleep 0.01; done"), setup=sh(serve), cases=8)
    app.ruin("tone.txt")
    assert app.ask("base", "head") == ["fine", "rude"]
