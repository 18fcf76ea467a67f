"""Times programs, and checks that each gave the whole answer."""

import contextlib
import json
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rigs.processes import environment


@contextlib.contextmanager
def new_runner(url):
    """The variables of a machine on which nothing is cached. Every contender keeps its cache below HOME."""
    with tempfile.TemporaryDirectory() as home:
        yield environment(
            {"HOME": home, "XDG_CACHE_HOME": None, "AWS_ENDPOINT_URL": url, "AWS_DEFAULT_REGION": "us-east-1"}
        )


def seconds(command, variables, expected, query=None, watch=lambda pid: None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    started = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], env=variables, **pipes) as process:
        watch(process.pid)
        output, errors = process.communicate(json.dumps(query or {}).encode())
    elapsed = time.perf_counter() - started
    assert process.returncode == 0, errors.decode()
    assert len(json.loads(output)) == expected
    return elapsed


def seconds_at_once(count, *arguments):
    started = time.perf_counter()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda _: seconds(*arguments), range(count)))
    return time.perf_counter() - started


def peak_megabytes(*arguments):
    """The sum of each process's own peak. Pages that they share count more than once, so it errs high."""
    peaks, done = {}, threading.Event()

    def sample(root):
        while not done.wait(0.01):
            family = [root]
            for pid in family:
                with contextlib.suppress(OSError, IndexError):
                    family += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
                    peaks[pid] = int(
                        Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
                    )

    try:
        seconds(*arguments, watch=lambda pid: threading.Thread(target=sample, args=(pid,)).start())
    finally:
        done.set()
    return sum(peaks.values()) * 1024 / 1e6


def table(headings, rows):
    for line in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(line) + " |")
    print(flush=True)
