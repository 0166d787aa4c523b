"""Keeping a benchmark, and the tools that it starts, off the network. Linux only, and it needs root."""

import os
import socket
import sys


def stay_on_loopback():
    """Starts this program again in a network namespace that has only loopback, unless it is in one."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.orig_argv[1:]]
        os.execvp("unshare", ["unshare", "--net", *inside])
