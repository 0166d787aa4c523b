"""Git's own HTTP back end on loopback, and a stand-in for ssh that runs the remote command here."""

import base64
import os
import subprocess

from tests.fakes.server import FakeServer, Response
from tests.repos import Repo


class GitServer(FakeServer):
    """Serves the repositories under `root`. Set `login` to "user:password" to refuse everyone else."""

    def __init__(self, root):
        super().__init__()
        self.root = root
        self.login = None
        self.speaks_version_2 = True

    def repository(self, name):
        (self.root / name).mkdir(parents=True)
        return Repo(self.root / name)

    def respond(self, call):
        if (
            self.login
            and call.headers.get("authorization") != f"Basic {base64.b64encode(self.login.encode()).decode()}"
        ):
            return Response(401, b"", {"www-authenticate": 'Basic realm="git"'})
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": call.headers.get("git-protocol", "") if self.speaks_version_2 else "",
            "REQUEST_METHOD": call.method,
            "PATH_INFO": call.path,
            "QUERY_STRING": "&".join(f"{name}={values[0]}" for name, values in call.query.items()),
            "CONTENT_TYPE": call.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": call.headers.get("content-encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=call.body, env=variables, capture_output=True, check=False)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.lower().split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("status", "200")[:3]), body, headers)

    def ssh_command(self):
        """A value for GIT_SSH_COMMAND. It notes each destination in `root`/ssh.log, and opens no connection."""
        script = self.root / "ssh"
        script.write_text(
            '#!/bin/sh\nwhile [ $# -gt 2 ]; do shift; done\ncd "$(dirname "$0")" && echo "$1" >> ssh.log\n'
            'exec sh -c "git ${2#git-}"\n'
        )
        script.chmod(0o755)
        return str(script)
