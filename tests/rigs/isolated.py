"""Runs a server where it cannot call out: in a network namespace that only one loopback port leads into.

Inside the namespace, this file is the program that starts the server and relays that port to it.
"""

import contextlib
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


@contextlib.contextmanager
def isolated_server(command_for_port, folder, variables=None, user=""):
    """Yields the URL. The server gets no variables but `variables`, and its output goes to folder/log."""
    from rigs import tools
    from rigs.processes import background

    tools.require_namespaces()
    own = {"PATH": os.environ["PATH"], "HOME": folder, "CHECKPOINT_DISABLE": "1", **(variables or {})}
    with socket.create_server(("127.0.0.1", 0)) as listener, open(folder / "log", "w") as log:
        port = listener.getsockname()[1]
        relay = ["unshare", "--net", sys.executable, "-I", __file__, listener.fileno(), user]
        options = {"pass_fds": [listener.fileno()], "cwd": folder, "stdout": log, "stderr": log}
        with background(*relay, *command_for_port(port), env=dict.fromkeys(os.environ) | own, **options):
            listener.close()
            yield f"http://127.0.0.1:{port}"


def _relay(outside, address):
    with contextlib.suppress(OSError), outside, socket.create_connection(address) as inside:
        while data := (ready := select.select([outside, inside], [], [])[0][0]).recv(65536):
            (inside if ready is outside else outside).sendall(data)


def _accept(listener):
    while True:
        threading.Thread(
            target=_relay, args=(listener.accept()[0], listener.getsockname()), daemon=True
        ).start()


def _main(descriptor, user, *command):
    import fcntl

    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    server = subprocess.Popen(command, user=user or None)
    signal.signal(signal.SIGTERM, lambda *_: server.kill())
    threading.Thread(target=_accept, args=(socket.socket(fileno=int(descriptor)),), daemon=True).start()
    sys.exit(server.wait())


if __name__ == "__main__":
    _main(*sys.argv[1:])
