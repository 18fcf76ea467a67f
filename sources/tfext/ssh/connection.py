"""One OpenSSH connection, and channels through it. The connection ends when this process does."""

import contextlib
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass

from tfext.errors import SourceError, shorten

_HOST = r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<name>[A-Za-z0-9_][A-Za-z0-9_.-]*))(?::(?P<port>[0-9]{1,5}))?"
_USER = r"(?:(?P<user>[A-Za-z0-9_][A-Za-z0-9_.@+-]*)@)?"
_OPTIONS = [
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "NoHostAuthenticationForLocalhost=no",
    "ClearAllForwardings=yes",  # the config's own forwards could listen beyond loopback
    "ControlMaster=yes",
    "ControlPersist=no",
    "ConnectTimeout=15",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    "LogLevel=INFO",
]
# The subshell waits on a pipe that only this process writes to. So even SIGKILL here ends ssh and its proxies.
_WATCHED = 'exec 3<&0; (read _ <&3; rm -rf -- "$0"; kill -KILL 0) & exec "$@" </dev/null 3<&-'
_LONGEST_FOLDER = 50  # a socket's path may have about 100 bytes
# From PROTOCOL.mux in OpenSSH.
_HELLO, _VERSION, _NEW_STDIO_FORWARD, _OPENED = 1, 4, 0x10000008, 0x80000006


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int | None
    user: str | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


def parse_endpoint(text: str, *, is_bastion: bool) -> Endpoint:
    """Nothing that passes can read as an option, or mean anything to a ProxyCommand's shell."""
    found = re.fullmatch(_USER + _HOST, text)
    port = int(found["port"]) if found and found["port"] else None
    if (
        not found
        or not 0 < (1 if port is None else port) < 65536
        or not (is_bastion or (port and not found["user"]))
    ):
        raise ValueError(
            f"expected {'[USER@]HOST[:PORT]' if is_bastion else 'HOST:PORT'}, with an IPv6 address in brackets"
        )
    return Endpoint(found["v6"] or found["name"], port, found["user"])


@dataclass
class Channel:
    control: socket.socket  # closing it ends the channel
    outgoing: socket.socket
    incoming: socket.socket

    def close(self) -> None:
        for end in (self.control, self.outgoing, self.incoming):
            end.close()


class Connection:
    def __init__(self, bastion: Endpoint, config: str | None) -> None:
        self._bastion = bastion
        command = _command(bastion, config)
        self._folder = tempfile.mkdtemp(
            prefix="tfext-ssh-", dir="/tmp" if len(tempfile.gettempdir()) > _LONGEST_FOLDER else None
        )
        self._socket, self._log = os.path.join(self._folder, "control"), os.path.join(self._folder, "log")
        command[1:1] = ["-S", self._socket.replace("%", "%%")]
        with open(self._log, "wb") as log:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHED, self._folder, *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the command that uses the tunnel
            )

    def is_up(self) -> bool:
        return self._process.poll() is None

    def wait_for_login(self, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        while not os.path.exists(self._socket):
            if not self.is_up() or time.monotonic() > give_up:
                raise SourceError(self._explain())
            time.sleep(0.01)

    def open_channel(self, target: Endpoint, seconds: float) -> Channel:
        """Returns only when the target has accepted, which a listening `ssh -L` does not tell."""
        (outgoing, its_input), (incoming, its_output) = socket.socketpair(), socket.socketpair()
        channel, host = Channel(socket.socket(socket.AF_UNIX), outgoing, incoming), target.host.encode()
        try:
            with its_input, its_output:
                channel.control.settimeout(seconds)
                channel.control.connect(self._socket)
                _send(channel.control, struct.pack(">II", _HELLO, _VERSION))
                _receive(channel.control)
                _send(
                    channel.control,
                    struct.pack(
                        f">IIII{len(host)}sI", _NEW_STDIO_FORWARD, 0, 0, len(host), host, target.port
                    ),
                )
                for end in (its_input, its_output):
                    socket.send_fds(channel.control, [b"\0"], [end.fileno()])
            if _receive(channel.control) != _OPENED:
                raise ConnectionRefusedError
        except BaseException:
            channel.close()
            raise
        return channel

    def last_words(self, count: int = 1) -> str:
        with contextlib.suppress(OSError), open(self._log, encoding="utf-8", errors="replace") as log:
            return "\n".join([shorten(line.strip(), 200) for line in log if line.strip()][-count:])
        return ""

    def close(self) -> None:
        if self.is_up():
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()  # closes the pipe, on which the watcher ends whatever is left
        shutil.rmtree(self._folder, ignore_errors=True)

    def _explain(self) -> str:
        said = self.last_words(3) if not self.is_up() else "It did not answer in time."
        if "Host key verification failed" in said:
            fix = "Check the bastion's host key, and put it in known_hosts. tfext never accepts an unknown or changed one."
        elif "Permission denied" in said:
            fix = "Load a key into ssh-agent, or name one with IdentityFile in the ssh config. tfext cannot prompt."
        else:
            fix = "Check that `ssh` reaches it from this machine."
        return f"Cannot log in to the bastion {self._bastion}.\n{said}\n{fix}"


def _command(bastion: Endpoint, config: str | None) -> list[str]:
    if os.name != "posix":
        raise SourceError("SSH forwards need Linux or macOS. On Windows, use WSL.")
    if not (program := shutil.which("ssh")):
        raise SourceError("There is no ssh on PATH. Install the OpenSSH client on this runner.")
    if config and not os.path.exists(config := os.path.expanduser(config)):
        raise SourceError("The ssh config that was named does not exist. Check its path.")
    flags = [
        "-N",
        *(["-F", config] if config else []),
        *(["-l", bastion.user] if bastion.user else []),
        *(["-p", str(bastion.port)] if bastion.port else []),
        *(word for option in _OPTIONS for word in ("-o", option)),
    ]
    # Older clients reject this option, so it is given only if the config turns it on.
    settings = subprocess.run(
        [program, "-G", *flags, "--", bastion.host],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if b"forkafterauthentication yes" in settings.stdout:
        flags += ["-o", "ForkAfterAuthentication=no"]
    return [program, *flags, "--", bastion.host]


def _send(control: socket.socket, message: bytes) -> None:
    control.sendall(struct.pack(">I", len(message)) + message)


def _receive(control: socket.socket) -> int:
    """The type of the next message."""

    def read(count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (more := control.recv(count - len(data))):
                raise ConnectionResetError
            data += more
        return data

    return int.from_bytes(read(int.from_bytes(read(4), "big"))[:4], "big")
