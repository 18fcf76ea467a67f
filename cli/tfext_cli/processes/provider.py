"""Starts a program as Terraform's external provider does, and watches what the provider would not report."""

import contextlib
import errno
import json
import os
import re
import shutil
import subprocess
import threading
import unicodedata
from dataclasses import dataclass, field
from typing import IO

from tfext.errors import quote
from tfext.limits import MIB
from tfext.runtime.processes import kill_tree

TERRAFORM_CAP = 256 * MIB
_PIPE_GRACE_SECONDS = 3


@dataclass
class Observed:
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    problem: str | None = None
    has_failed: bool = False  # it ended by itself, and not with status 0


def encode_query(query: dict[str, str]) -> bytes:
    """Go's JSON: sorted and compact, with HTML's special characters escaped."""
    normal = {
        unicodedata.normalize("NFC", key): unicodedata.normalize("NFC", value) for key, value in query.items()
    }
    text = json.dumps(normal, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text).encode(errors="replace")


def observe(program: list[str], query: bytes, timeout: float) -> Observed:
    seen, pipe = Observed(), subprocess.PIPE
    try:
        child = subprocess.Popen(
            program, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
    except OSError as error:
        return Observed(problem=_why_not_started(program[0], error))
    assert child.stdin and child.stdout and child.stderr  # noqa: PT018
    room = TERRAFORM_CAP - len(query)

    def feed(stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), open(stream.fileno(), "wb", closefd=False) as buffered:
            buffered.write(query)
        stream.close()

    def drain(stream: IO[bytes], into: bytearray) -> None:
        with stream:
            while len(seen.stdout) <= room and (chunk := stream.read(MIB)):
                into += chunk
                del seen.stderr[:-MIB]

    readers = [
        threading.Thread(target=drain, args=a, daemon=True)
        for a in ((child.stdout, seen.stdout), (child.stderr, seen.stderr))
    ]
    for thread in (threading.Thread(target=feed, args=(child.stdin,), daemon=True), *readers):
        thread.start()
    try:
        status = child.wait(timeout)
        for reader in readers:
            reader.join(_PIPE_GRACE_SECONDS / 2)
        if any(reader.is_alive() for reader in readers):
            seen.problem = (
                "The program ended, but a child process still holds its stdout or stderr, and Terraform waits "
                "until it lets go.\nStart that child with >/dev/null 2>&1."
            )
        elif status:
            seen.has_failed = True
            ending = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
            hint = _shebang_problem(program[0]) if status in (126, 127) or b"\r" in seen.stderr else None
            seen.problem = hint or f"The program {ending}. Terraform fails, and shows all of its stderr."
    except subprocess.TimeoutExpired:
        seen.problem = (
            f"The program was still running after {timeout:g} seconds. Terraform has no timeout, and would hang.\n"
            "Look for a prompt or a call with no timeout. If it is only slow, raise --timeout."
        )
    finally:
        if child.poll() is None or any(reader.is_alive() for reader in readers):
            kill_tree(child.pid, search=child.returncode is None)
            child.wait()
    if len(seen.stdout) > room:
        seen.problem = (
            f"The output passes Terraform's cap of 256 MiB with the query, at byte {room}. Return less."
        )
    return seen


def _why_not_started(name: str, error: OSError) -> str:
    if os.path.isdir(name):
        return f"{quote(name)} is a folder. Name the program in it."
    if error.errno == errno.EACCES:
        return (
            f"{quote(name)} has no execute bit. Run chmod +x on it, or put its interpreter first in program."
        )
    if error.errno == errno.ENOEXEC:
        return (
            f"{quote(name)} has no #! line at byte 0 (a BOM would hide it), or is for another CPU. "
            "Add one, or put its interpreter first in program."
        )
    if problem := _shebang_problem(name):
        return problem
    if shutil.which(name):
        return f"{quote(name)} exists but cannot start ({error.strerror}). It may be built for another libc."
    if os.path.exists(name):
        return f"{quote(name)} is not on PATH. For the file in this folder, write {quote('./' + name)}."
    if " " in name:
        return f"There is no program {quote(name)}. No shell splits it: give each word as its own element."
    return f"There is no program {quote(name)}{'' if os.sep in name else ' on PATH'}. Install it, or correct the name."


def _shebang_problem(name: str) -> str | None:
    try:
        with open(shutil.which(name) or "", "rb") as file:
            line = file.readline(512)
    except OSError:
        return None
    if not line.startswith(b"#!"):
        return None
    if b"\r" in line:
        return (
            f"The #! line of {quote(name)} ends in CRLF, at byte {line.index(13)}, so the interpreter is not found. "
            "Save it with LF, and set eol=lf in .gitattributes."
        )
    words = [word for word in os.fsdecode(line[2:]).split() if not word.startswith("-") and "=" not in word]
    for interpreter in words[: 2 if words and words[0].endswith("/env") else 1]:
        if not shutil.which(interpreter):
            return f"The interpreter {quote(interpreter)} in the #! line of {quote(name)} is missing. Install it, or correct the line."
    return None
