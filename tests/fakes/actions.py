"""Stand-ins for the remote actions that we use, for act. Each refuses inputs that the real one would.

Imported, this writes their folders. Run as a script, it is their one step.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

# By action: the inputs that it has and that the stand-in honours, and its outputs.
ACTIONS = {
    "actions/checkout": (["persist-credentials", "repository", "ref", "token", "path"], []),
    "actions/setup-python": (["python-version", "update-environment"], ["python-path"]),
    "actions/cache/restore": (["path", "key", "restore-keys"], ["cache-hit", "cache-matched-key"]),
    "actions/cache/save": (["path", "key"], []),
    "actions/upload-artifact": (["name", "path", "if-no-files-found", "overwrite", "retention-days"], []),
    "actions/download-artifact": (["pattern", "path"], []),
    "google-github-actions/auth": (["project_id", "workload_identity_provider", "service_account"], []),
}
NEVER_EDITED = "mizan-packages-"
"""The cache entries whose thousands of files can be linked, which is much quicker than copying them."""


def write_stand_ins(steps, folder):
    """act's flags that put a stand-in in the place of each action in `steps`. They keep their files in `folder`."""
    repositories = {}
    for step in filter(lambda step: "uses" in step, steps):
        name, _, commit = step["uses"].partition("@")
        inputs, outputs = ACTIONS[name]
        assert re.fullmatch("[0-9a-f]{40}", commit) and step["with"].keys() <= set(inputs), step
        variables = {f"WITH_{item.replace('-', '_')}": f"${{{{ inputs.{item} }}}}" for item in inputs}
        script = f"{sys.executable} -I -S {__file__} {name} {folder}"
        run = {"id": "run", "shell": "bash", "env": variables, "run": script}
        action = {
            "name": name,
            "description": "A stand-in.",
            "inputs": {item: {"description": item, "default": ""} for item in inputs},
            "outputs": {
                item: {"description": item, "value": f"${{{{ steps.run.outputs.{item} }}}}"} for item in outputs
            },
            "runs": {"using": "composite", "steps": [run]},
        }
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / "action.yml").write_text(json.dumps(action))
        repository = "/".join(name.split("/")[:2])
        repositories[f"{repository}@{commit}"] = folder / repository
    return [f"--local-repository={name}={path}" for name, path in repositories.items()]


def checkout(store, persist_credentials, repository, ref, token, path):
    """Brings the clone at CLONE, with the .git that act's own copy leaves out; to a path, it brings the Action.

    act does not tell a job where its workflow is from, so the repository and ref are then empty.
    """
    assert persist_credentials == "false" and not repository and not ref and bool(token) == bool(path)
    _copy(store.parent / "action" if path else os.environ["CLONE"], Path(os.environ["GITHUB_WORKSPACE"], path))


def auth(store, **inputs):
    raise SystemExit("No test signs in to Google.")


def setup_python(store, python_version, update_environment):
    """Whatever version is asked for, this is the tests' own Python: the one that the wheels are for."""
    assert re.fullmatch(r"3\.\d+", python_version) and update_environment == "false"
    # Of the jobs of one workflow, none sees the judgements or the shards that an earlier one left on the machine.
    for folder in (*store.glob("temp/mizan/results-*"), *store.glob("temp/mizan/run-*")):
        shutil.rmtree(folder)
    # GitHub's RUNNER_TEMP is the same path in every job, which caches rely on. act's is random.
    Path(os.environ["GITHUB_ENV"]).write_text(f"RUNNER_TEMP={store / 'temp'}\n")
    return {"python-path": os.path.realpath(sys.executable)}


def restore(store, path, key, restore_keys):
    """An entry is found only for the path that it was saved from; by its key, or the newest with a prefix."""
    _check_key(key)
    entries = sorted((store / "cache").glob("*/path"), key=lambda file: -file.stat().st_mtime_ns)
    keys = [file.parent.name for file in entries if file.read_text() == path]
    prefixes = (key, *restore_keys.split())
    found = key if key in keys else next((name for name in keys if name.startswith(prefixes)), None)
    if found is None:
        return {}
    _copy(store / "cache" / found / "files", path, linked=found.startswith(NEVER_EDITED))
    return {"cache-hit": str(found == key).lower(), "cache-matched-key": found}


def save(store, path, key):
    """Fails if the key is taken or the path is missing, where the real one warns and saves nothing."""
    _check_key(key)
    (store / "cache" / key).mkdir(parents=True)
    _copy(path, store / "cache" / key / "files", linked=key.startswith(NEVER_EDITED))
    (store / "cache" / key / "path").write_text(path)


def upload_artifact(store, name, path, if_no_files_found, overwrite, retention_days):
    assert 1 <= int(retention_days or 90) <= 90
    assert name and not re.search(r'[":<>|*?\r\n\\/]', name) and if_no_files_found in ("warn", "error", "ignore")
    assert overwrite == "true" or not (store / "artifacts" / f"{name}.zip").exists()
    shutil.make_archive(store / "artifacts" / name, "zip", path)


def download_artifact(store, pattern, path):
    """Each goes into a folder of its name, unless it is the only one."""
    found = list((store / "artifacts").glob(f"{pattern}.zip"))
    for archive in found:
        shutil.unpack_archive(archive, Path(path, archive.stem if found[1:] else ""))


def _copy(source, destination, linked=False):
    Path(destination).mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-alf" if linked else "-a", f"{source}/.", destination], check=True)


def _check_key(key):
    assert 0 < len(key) <= 512 and "," not in key


if __name__ == "__main__":
    step = globals()[sys.argv[1].split("/")[-1].replace("-", "_")]
    wanted = (item.replace("-", "_") for item in ACTIONS[sys.argv[1]][0])
    results = step(Path(sys.argv[2]), **{item: os.environ[f"WITH_{item}"] for item in wanted}) or {}
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as stream:
        stream.writelines(f"{name}={value}\n" for name, value in results.items())
