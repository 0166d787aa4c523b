"""The base's answers come from the base's code, however the application is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.repos import Repo
from tests.targets.apps import PYTHON, App, Environment, by_copy, by_finder, by_link, by_pth, sh

EDITABLE = [by_pth, by_finder, by_link]
SYSTEM_PYTHON = str(Path(sys.executable).resolve())
BOT = "src/shop/bot.py"


@pytest.fixture
def app(repo, openai):
    app = App(repo.root)
    app.write("src/shop/__init__.py", "")
    app.write(BOT, "print('fine')")
    app.write("run.py", "import shop.bot")
    return app


def ruined(app, name=BOT):
    app.ruin(name)
    return app.ask("base", "head")


def test_ruining_an_installed_application_fails_and_leaves_the_bases_cache_true(app):
    app.start([".venv/bin/python", "run.py"], ignored=".venv", cases=8)
    by_pth(Environment(app.root / ".venv").site, app.root)
    app.ruin(BOT)
    assert app.run("--base", "main").code == 1
    app.git("checkout", ".")
    assert app.run().json["sets"][0]["score"] == 1


@pytest.mark.parametrize("install", EDITABLE)
@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize("way", ["path", "PATH", "isolated", "script", "link to script", "shell"])
def test_an_editable_install_in_a_virtual_environment(app, tmp_path, monkeypatch, install, inside, way):
    environment = Environment(app.root / ".venv" if inside else tmp_path / "elsewhere")
    install(environment.site, app.root)
    (tmp_path / "linked-shop").symlink_to(environment.script())
    monkeypatch.setenv("PATH", str(tmp_path if "link" in way else environment.folder / "bin"), prepend=os.pathsep)
    commands = {
        "path": [str(environment.python), "run.py"],
        "PATH": ["python", "run.py"],
        "isolated": ["python", "-I", "run.py"],
        "script": ["shop"],
        "link to script": ["linked-shop"],
        "shell": sh("PYTHONPATH=. python3 run.py"),
    }
    app.start(commands[way], ignored=".venv", cases=1)
    assert ruined(app) == ["fine", "rude"]


def user_site():
    asked = subprocess.run([SYSTEM_PYTHON, "-m", "site", "--user-site"], capture_output=True, text=True, check=True)
    (site := Path(asked.stdout.strip())).mkdir(parents=True)
    return site


@pytest.mark.parametrize("install", EDITABLE)
def test_an_editable_install_in_a_python_that_is_no_virtual_environment(app, install):
    install(site := user_site(), app.root)
    (site / "sitecustomize.py").write_text("print('own', end=' ')")
    app.start([SYSTEM_PYTHON, "run.py"])
    base, head = ruined(app)
    assert (base, head[-4:]) == (head.replace("rude", "fine"), "rude")


def test_a_package_that_only_the_head_has_is_not_found_by_the_base(app):
    shutil.move(app.root / "src", app.root.parent / "src")
    app.start([SYSTEM_PYTHON, "run.py"])
    shutil.move(app.root.parent / "src", app.root / "src")
    by_finder(user_site(), app.root)
    base, head = app.ask("base", "head")
    assert ("No module named 'shop'" in base, head) == (True, "fine")


def test_an_install_that_cannot_be_redirected_is_refused(app):
    by_pth(user_site(), app.root)
    app.start(sh(f"PYTHONPATH=lib {SYSTEM_PYTHON} run.py"))
    base, head = ruined(app)
    assert (base.startswith("error: The base would import the head's code"), head) == (True, "rude")


def test_an_install_by_uv(app, needs):
    uv = needs.program("uv", str(Path(sys.executable).with_name("uv")))
    app.write("src/shop/bot.py", "def main():\n    print('fine')")
    project = '[project]\nname = "shop"\nversion = "1"\nscripts.shop = "shop.bot:main"\n'
    app.write("pyproject.toml", f'{project}[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"')
    app.start([".venv/bin/shop"])
    environment = Environment(app.root / ".venv")
    subprocess.run([uv, "pip", "install", "--offline", "-q", "-p", environment.python, "-e", "."], check=True)
    assert ruined(app) == ["fine", "rude"]


@pytest.mark.parametrize("kind", ["not ignored", "a link", "activated"])
def test_other_virtual_environments(app, tmp_path, monkeypatch, kind):
    app.start(sh("$VIRTUAL_ENV/bin/python -I run.py") if kind == "activated" else [".venv/bin/python", "-I", "run.py"])
    environment = Environment(app.root / ".venv" if kind == "not ignored" else tmp_path / "elsewhere")
    by_pth(environment.site, app.root)
    if kind == "a link":
        (app.root / ".venv").symlink_to(environment.folder)
    monkeypatch.setenv("VIRTUAL_ENV", str(environment.folder))
    assert ruined(app) == ["fine", "rude"]


@pytest.mark.parametrize("command", [["../beside/bin/python", "-I", "run.py"], ["../beside/bin/shop"]])
def test_a_virtual_environment_that_is_reached_from_the_repository(app, command):
    app.start(command)
    environment = Environment(app.root / "../beside")
    by_finder(environment.site, app.root)
    environment.script()
    assert ruined(app) == ["fine", "rude"]


@pytest.mark.parametrize("where", ["PYTHONPATH", "argument", "script", "link", ".env", "git"])
def test_an_absolute_path_into_the_heads_checkout(app, monkeypatch, where):
    monkeypatch.setenv("PYTHONPATH", f"{app.root}/src")
    app.write("bot.sh", f"{sys.executable} -S '{app.root}/{BOT}'")
    app.write(".env", f"BOT={app.root}/{BOT}")
    (app.root / "link.py").symlink_to(app.root / BOT)
    commands = {
        "PYTHONPATH": [sys.executable, "-S", "run.py"],
        "argument": [*PYTHON, f"{app.root}/{BOT}"],
        "script": ["sh", "bot.sh"],
        "link": [*PYTHON, "link.py"],
        ".env": sh(f". ./.env; {sys.executable} -S $BOT"),
        "git": sh(f"git describe --always >&2 && {sys.executable} -S $(git rev-parse --show-toplevel)/{BOT}"),
    }
    watch = {"watch": []} if where in ("argument", "link") else {}
    app.start(commands[where], ignored=".env", env=["PYTHONPATH"] * (where == "PYTHONPATH"), **watch)
    assert ruined(app) == ["fine", "rude"]


@pytest.mark.parametrize("link", ["relative", "absolute", "npm link"])
def test_a_workspace_link(app, tmp_path, link):
    app.write("packages/core/tone.txt", "fine")
    app.start(["cat", "node_modules/@shop/core/tone.txt"], ignored="node_modules")
    (tmp_path / "global").symlink_to(app.root / "packages/core")
    targets = {"relative": "../../packages/core", "absolute": app.root / "packages/core", "npm link": "../../../global"}
    (app.root / "node_modules/@shop").mkdir(parents=True)
    (app.root / "node_modules/@shop/core").symlink_to(targets[link])
    assert ruined(app, "packages/core/tone.txt") == ["fine", "rude"]


def test_a_package_that_was_copied_into_node_modules_is_refused(app):
    app.write("packages/core/package.json", '{"name": "core"}')
    app.write("packages/core/tone.txt", "fine")
    app.start(["cat", "node_modules/core/tone.txt"], ignored="node_modules")
    app.write("node_modules/core/tone.txt", "rude")
    assert "node_modules/core/tone.txt is not the base's code" in ruined(app, "packages/core/tone.txt")[0]


def test_manifests_in_a_subfolder(app, monkeypatch):
    inner = App(app.root / "evals")
    inner.template()
    inner.target(["../.venv/bin/python", "../run.py"])
    app.start(["false"], ignored=".venv")
    by_pth(Environment(app.root / ".venv").site, app.root)
    monkeypatch.chdir(inner.root)
    assert ruined(app) == ["fine", "rude"]


def test_a_temporary_folder_within_the_repository(app, monkeypatch):
    app.start([".venv/bin/python", "run.py"], ignored=".venv tmp")
    by_pth(Environment(app.root / ".venv").site, app.root)
    (app.root / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(app.root / "tmp"))
    assert (ruined(app), list((app.root / "tmp").iterdir())) == (["fine", "rude"], [])


@pytest.mark.parametrize("installed", ["the head", "the head, by hand", "an older commit"])
def test_a_plain_install_needs_a_set_up(app, installed):
    app.start([".venv/bin/python", "run.py"], ignored=".venv")
    site = Environment(app.root / ".venv").site
    app.write(BOT, "print('older')" if "older" in installed else "print('rude')")
    by_copy(site, app.root)
    if "hand" in installed:
        shutil.rmtree(site / "shop-1.dist-info")
    app.write(BOT, "print('rude')")
    for _ in range(2):
        assert f"The installed copy of {BOT} is not the base's code. Give the target a `setup`" in app.ask("base")[0]


def test_a_plain_install_that_is_older_than_the_head_gives_no_answer_to_cache(app):
    app.start([".venv/bin/python", "run.py"], ignored=".venv")
    site = Environment(app.root / ".venv").site
    by_copy(site, app.root)
    app.ruin(BOT)
    assert f"The installed copy of {BOT} is not the one in the checkout" in app.ask("head")[0]
    by_copy(site, app.root)
    assert app.ask("head") == ["rude"]


def test_a_plain_install_is_compared_if_it_is_set_up_unchanged_or_hidden(app, monkeypatch):
    install = sh("cp -R src/shop .venv/lib/*/site-packages/")
    app.write("tone.txt", "fine")
    app.start(sh(".venv/bin/python -B run.py; cat tone.txt"), ignored=".venv")
    by_copy(Environment(app.root / ".venv").site, app.root)
    assert ruined(app, "tone.txt") == ["fine\nfine", "fine\nrude"]
    monkeypatch.setenv("PYTHONPATH", "src")
    for block in ({"env": ["PYTHONPATH"]}, {"setup": install}):
        app.write(BOT, "print('fine')")
        app.target([".venv/bin/python", "-B", "run.py"], **block)
        app.commit()
        app.ruin(BOT)
        assert app.ask("base", "head", base="HEAD") == ["fine", "rude"]


BUILD = "mkdir -p {0} && cp src/bot.sh {0}/bot && chmod +x {0}/bot"


@pytest.mark.parametrize(
    ("folder", "command", "block"),
    [
        ("dist", ["dist/bot"], {}),
        ("dist", ["dist/bot"], {"watch": ["dist/**"]}),
        ("bin", sh('echo "$(bin/bot)"'), {}),
        ("compiled", ["compiled/bot"], {"watch": ["src/**"]}),
        ("dist", ["dist/bot"], {"setup": ["true"]}),
    ],
)
def test_an_ignored_build_is_not_run_for_the_base(app, folder, command, block):
    app.write("src/bot.sh", "#!/bin/sh\necho fine")
    app.start(command, ignored=folder, **block)
    app.ruin("src/bot.sh")
    subprocess.run(sh(BUILD.format(folder)), check=True)
    base, head = app.ask("base", "head")
    assert (base.startswith(f"error: The base lacks {folder}/bot"), "`setup`" in base, head) == (True, True, "rude")


@pytest.mark.parametrize("unless", ["false", "test -e dist/bot"])
def test_a_set_up_builds_the_bases_own(app, unless):
    app.write("src/bot.sh", "#!/bin/sh\necho fine")
    app.start(["dist/bot"], ignored="dist", setup=sh(f"{unless} || ({BUILD.format('dist')})"))
    app.ruin("src/bot.sh")
    subprocess.run(sh(BUILD.format("dist")), check=True)
    assert (app.ask("base", "head"), app.notices) == (["fine", "rude"], [])


def test_a_set_up_that_goes_by_dates_sees_the_bases_files_as_new(app):
    app.write("tone.txt", "fine")
    app.start(["cat", "index"], ignored="index", setup=sh("test index -nt tone.txt || cp tone.txt index"))
    app.write("index", "old")
    app.ruin("tone.txt")
    assert app.ask("head", "base") == ["rude", "fine"]


def test_the_base_gets_what_git_ignores_and_cannot_change_the_heads(app):
    ignored = ["data/index", ".venv/pyvenv.cfg", "node_modules/a/dist/b.js", "build/index.json", "vendor/bin/tool.sh"]
    app.write("tone.txt", "fine")
    app.write("data/README", "Tracked.")
    script = f"cat tone.txt {' '.join(ignored)} && for name in {' '.join(ignored)}; do printf x >> $name; done"
    app.start(sh(script), ignored="data/index .venv node_modules build vendor", cases=1)
    for name in ignored:
        app.write(name, ".")
    app.ruin("tone.txt")
    assert (app.ask("base"), {(app.root / name).read_text() for name in ignored}) == (["fine....."], {"."})


def test_a_target_that_needs_an_ignored_index_fails_when_it_is_ruined(app):
    app.write("tone.txt", "fine")
    app.start(sh("test -e index/pages && cat tone.txt || echo rude"), ignored="index", cases=8)
    app.write("index/pages", "")
    app.ruin("tone.txt")
    assert app.run("--base", "main").json["sets"][0]["members"][0]["change"]["status"] == "regressed"
    app.git("checkout", ".")
    assert app.run().json["sets"][0]["score"] == 1


@pytest.mark.parametrize("cached", [True, False])
def test_a_build_with_no_set_up_is_never_a_pass_for_a_ruinous_change(app, cached):
    app.write("src/bot.sh", "#!/bin/sh\necho fine")
    app.start(["dist/bot"], ignored="dist", cases=8)
    subprocess.run(sh(BUILD.format("dist")), check=True)
    if cached:
        app.run()
    app.ruin("src/bot.sh")
    subprocess.run(sh(BUILD.format("dist")), check=True)
    result = app.run("--base", "main")
    assert (result.code, "`setup`" in result.json["sets"][0]["reasons"][0]) == (3, True)


def test_nothing_is_copied_for_a_base_that_is_cached(app, monkeypatch):
    app.start([*PYTHON, BOT], ignored=".venv")
    Environment(app.root / ".venv")
    app.cache_the_base()
    copied = []
    monkeypatch.setattr("shutil.copy2", lambda source, copy: copied.append(shutil.copy(source, copy)))
    assert (ruined(app), copied) == (["fine", "rude"], [])
    assert (app.ask("base confirm"), bool(copied)) == (["fine"], True)


def with_submodule(outer, inner, path):
    outer.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", inner.root.as_uri(), path)


@pytest.fixture
def nested(app, tmp_path, home):
    """prompts/ is a submodule, and prompts/deep/ is one of its own. The change moves both on, to a rude tone."""
    (home / ".gitconfig").write_text("[protocol.file]\nallow = always\n")
    deep, prompts = Repo(tmp_path / "deep"), Repo(tmp_path / "prompts")
    deep.write("tone.txt", "fine")
    deep.commit()
    prompts.write("prompt.md", "fine")
    prompts.commit()
    with_submodule(prompts, deep, "deep")
    prompts.commit()
    app.commit()
    with_submodule(app, prompts, "prompts")
    app.start(["cat", "prompts/deep/tone.txt"], watch=["prompts/**"])
    deep.write("tone.txt", "rude")
    deep.commit()
    prompts.git("submodule", "update", "--remote")
    prompts.commit()
    app.git("submodule", "update", "--remote")
    app.git("-C", "prompts", "submodule", "update", "--init")
    app.commit()
    return app


def test_submodules_are_at_the_bases_commits(nested):
    assert (nested.ask("base", "head"), nested.rules.target_changed) == (["fine", "rude"], True)


def test_a_base_with_submodules_is_found_in_the_cache(nested, monkeypatch):
    nested.ask("head", base="")
    nested.target(["false"])
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("git.Git.GIT_PYTHON_GIT_EXECUTABLE", shutil.which("git", path=os.defpath))
    assert nested.ask("base", base="HEAD") == ["rude"]


def test_a_submodule_that_the_change_removes(nested):
    nested.git("rm", "--quiet", "prompts")
    nested.target(sh("echo inlined"))
    assert nested.ask("base", "head") == ["fine", "inlined"]


@pytest.fixture
def shallow(nested, tmp_path, monkeypatch):
    clone = App(tmp_path / "clone")
    nested.git("clone", "--recurse-submodules", "--shallow-submodules", nested.root.as_uri(), str(clone.root))
    monkeypatch.chdir(clone.root)
    return clone


def test_a_shallow_submodules_commit_is_fetched(shallow):
    assert shallow.ask("base", "head", base="origin/main") == ["fine", "rude"]


@pytest.mark.parametrize("gone", ["prompts", "deep"])
def test_a_submodules_commit_that_cannot_be_had_is_incomplete(shallow, tmp_path, gone):
    shutil.rmtree(tmp_path / gone)
    result = shallow.run("--base", "origin/main")
    assert (result.code, f"{gone} at commit" in result.json["sets"][0]["reasons"][0]) == (3, True)


def test_a_models_prompt_in_a_submodule(nested, openai):
    openai.judge = lambda prompt, request: prompt
    nested.evalset(cases="set.jsonl", target={"model": "openai:writer", "prompt": "prompts/deep/tone.txt"})
    nested.commit()
    nested.git("-C", "prompts/deep", "checkout", "--quiet", "HEAD~")
    assert nested.ask("base", "head", base="HEAD") == ["rude", "fine"]
