"""Runs a command on a real pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

from rigs.processes import environment


class Terminal:
    def __init__(self, *command, columns=100, env=None):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
        self.text = ""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment({"TERM": "xterm", "COLUMNS": None, "LINES": None, **(env or {})}),
        )
        os.close(theirs)

    def read_until(self, words=None):
        """With no words, until the terminal closes."""
        start = len(self.text)
        while not (words and words in self.text[start:]):
            assert select.select([self._ours], [], [], 120)[0], f"stuck after: {self.text}"
            chunk = b""
            with contextlib.suppress(OSError):
                chunk = os.read(self._ours, 65536)
            if not chunk:
                assert not words, f"no {words!r} in: {self.text}"
                break
            self.text += chunk.decode(errors="replace").replace("\r\n", "\n")
        return self

    def type(self, keys):
        os.write(self._ours, keys.encode())
        return self

    def hang_up(self):
        os.close(self._ours)
        return self.process.wait(120)

    def finish(self, status=0):
        self.read_until()
        assert self.process.wait(120) == status, self.text
        os.close(self._ours)
        return self.text
