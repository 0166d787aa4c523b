"""The steps of action.yml. They run before anything is installed, so they use the standard library alone."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import uuid
import venv
from pathlib import Path

ACTION_ROOT = Path(__file__).resolve().parents[1]
PLAIN_INPUTS = ("model", "max-calls", "max-cost", "comment-key", "pull-request", "commit", "history")
SHARD_INPUTS = ("plan-shards", "calls-per-shard", "shard")
SWITCHES = ("validate-only", "no-cache", "accept-drift", "batch")


def plan() -> None:
    """Decide once where everything goes. The later steps read these outputs back."""
    relays = os.environ["GITHUB_EVENT_NAME"] == "workflow_run"
    judges = not is_on("validate-only") and not relays
    refuse_runner_without_wheels(judges)
    lock = ACTION_ROOT / "requirements" / ("run.txt" if judges else "validate.txt")
    home = Path(os.environ["RUNNER_TEMP"]) / "mizan"
    machine = f"{sys.platform}-{platform.machine()}"
    # An environment names its Python and its own folder by their full paths.
    packages = digest(lock.read_text(encoding="utf-8"), sys.version, sys.executable, home, *platform.libc_ver())
    use = digest(given("comment-key"), Path(given("folder")).as_posix(), lock.name)
    may_embed = judges and given("model").partition(":")[0] in ("", "local")
    run_folder = home / f"run-{uuid.uuid4().hex}"
    set_outputs(
        {
            "lock": lock,
            # GitHub's caches are read-only on this event.
            "saves": "" if os.environ["GITHUB_EVENT_NAME"] == "pull_request_target" else "true",
            "environment": home / f"packages-{packages}",
            "environment-key": f"mizan-packages-{machine}-{packages}",
            "models": home / "models" if may_embed and not os.environ.get("MIZAN_MODEL_DIR") else "",
            "embedded-selection": json.dumps([given("folder"), given("model"), *listed("sets")] if may_embed else []),
            "models-prefix": f"mizan-models-{machine}-",
            "results": "" if relays else home / f"results-{use}",
            "results-prefix": f"mizan-results-{use}-",
            "arguments": json.dumps(arguments(run_folder)),
            **shard_transfers(use, run_folder),
        }
    )


def refuse_runner_without_wheels(judges: bool) -> None:
    system = sysconfig.get_platform()
    if system.startswith("macosx") and platform.machine() == "x86_64":
        sys.exit("::error::Some of Mizan's packages are not built for Intel macOS. Use macos-latest or ubuntu-latest.")
    if system == "win-arm64" and judges:
        sys.exit("::error::The judges' packages are not built for Windows on Arm. Use windows-latest or ubuntu-latest.")


def shard_transfers(use: str, run_folder: Path) -> dict[str, object]:
    """The names hold N, because a re-run may plan fewer shards than the attempt whose artifacts are still there."""
    if shard := re.fullmatch(r"0*([0-9]+) */ *0*([0-9]+)", given("shard")):
        return {"shard-artifact": f"mizan-shard-{use}-{shard[2]}-{shard[1]}"}
    if not (count := given("merge-shards")):
        return {}
    if not count.isdecimal():
        sys.exit("::error::The input merge-shards must be the number of shards.")
    return {"shard-artifacts": f"mizan-shard-{use}-{int(count)}-*", "shards-folder": f"{run_folder}-shards"}


def arguments(run_folder: Path) -> list[str]:
    flags = [f"--path={given('folder') or '.'}", f"--out={run_folder}"]
    flags += [f"--{name}={given(name)}" for name in (*PLAIN_INPUTS, *SHARD_INPUTS) if given(name)]
    flags += [f"--merge={run_folder}-shards"] if given("merge-shards") else []
    flags += [f"--tag={tag}" for tag in listed("tags")]
    flags += [f"--{name}" for name in SWITCHES if is_on(name)]
    return [*flags, "--", *listed("sets")]


def install() -> None:
    folder = Path(planned("environment"))
    complete = folder / "complete"
    if not complete.exists():
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        install_with_uv(planned("lock"))
        complete.touch()
    (environment_path("purelib") / "mizan_action.pth").write_text(f"{ACTION_ROOT}\n", encoding="utf-8")


def install_with_uv(lock: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as installer:
        pip = [sys.executable, "-I", "-m", "pip", "install", "--no-compile", "--target", installer]
        quiet = ["--disable-pip-version-check", "--root-user-action=ignore"]
        install_locked([*pip, *quiet], str(ACTION_ROOT / "requirements" / "installer.txt"))
        uv = shutil.which("uv", path=os.pathsep.join(f"{installer}/{name}" for name in ("bin", "Scripts"))) or "uv"
        # From the installer's folder, so that the repository's own uv settings do not apply.
        into = ["--directory", installer, "--no-cache", "--python", str(environment_python())]
        install_locked([uv, "pip", "install", *into, *options], lock)


def install_classifiers(question: list[str]) -> None:
    """Only if a set needs them. They lie beside the environment, being too large for its cache."""
    folder = Path(f"{planned('environment')}-classifiers")
    if not (folder / "complete").exists() and subprocess.run(question, capture_output=True).stdout.strip():
        install_with_uv(str(ACTION_ROOT / "requirements" / "classifiers.txt"), "--target", str(folder))
        (environment_path("purelib") / "classifiers.pth").write_text(f"{folder}\n", encoding="utf-8")
        (folder / "complete").touch()


def run() -> None:
    results = planned("results")
    folders = {
        "MIZAN_MODEL_DIR": planned("models"),
        "MIZAN_CACHE_DIR": results and f"{results}/judgements",
        "MIZAN_PACK_CACHE": results and f"{results}/packs",
    }
    os.environ.update({name: folder for name, folder in folders.items() if folder and not os.environ.get(name)})
    # -I keeps the repository's own modules, and the caller's PYTHONPATH, out of Mizan.
    python = [str(environment_python()), "-I", "-X", "utf8", "-m"]
    if selection := json.loads(planned("embedded-selection")):
        install_classifiers([*python, "mizan_action.ci.needs", *selection])
    command = [*python, "mizan_action", "ci", *json.loads(planned("arguments"))]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def keys() -> None:
    """A saved cache cannot change: judgements get a new key each run, and the model one for each content."""
    models, results = files_in(planned("models")), files_in(planned("results"))
    content = digest(*(f"{path} {path.stat().st_size}" for path in models))
    set_outputs(
        {
            "models-key": planned("models-prefix") + content if models else "",
            "results-key": planned("results-prefix") + uuid.uuid4().hex if results else "",
        }
    )


def given(name: str) -> str:
    return os.environ.get(f"ACTION_{name.upper().replace('-', '_')}", "").strip()


def is_on(name: str) -> bool:
    if given(name).lower() not in ("", "true", "false"):
        sys.exit(f"::error::The input {name} must be true or false.")
    return given(name).lower() == "true"


def listed(name: str) -> list[str]:
    return [item.strip() for item in re.split(r"[,\n]", given(name)) if item.strip()]


def planned(name: str) -> str:
    return str(json.loads(os.environ["ACTION_PLAN"]).get(name, ""))


def environment_path(kind: str) -> Path:
    return Path(sysconfig.get_path(kind, "venv", {"base": planned("environment")}))


def environment_python() -> Path:
    return environment_path("scripts") / ("python.exe" if os.name == "nt" else "python")


def files_in(folder: str) -> list[Path]:
    return sorted(path for path in Path(folder).rglob("*") if path.is_file()) if folder else []


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def install_locked(installer: list[str], lock: str) -> None:
    if subprocess.call([*installer, "--quiet", "--require-hashes", "--no-deps", "--only-binary=:all:", "-r", lock]):
        sys.exit("::error::Mizan's packages could not be installed. The installer's message is above.")


def set_outputs(outputs: dict[str, object]) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name}={value}\n" for name, value in outputs.items())


if __name__ == "__main__":
    {"plan": plan, "install": install, "run": run, "keys": keys}[sys.argv[1]]()
