"""The instances of 200 Google Cloud projects: gcp-list against a sequential loop, and its archive's size."""

import sys
from pathlib import Path
from statistics import median

from measuring import new_runner, peak_megabytes, seconds
from rigs.archives import THIS_PLATFORM, build
from rigs.gcp import TOKEN, local_google

FOLDERS, PROJECTS, INSTANCES, ZONES, LATENCY = 10, 200, 5, 120, 0.1
QUERY = {"method": "compute.instances.aggregatedList", "parent": "organizations/1", "key_field": "name"}


def _pages(given):
    """As Compute answers: a warning for each empty zone."""
    scopes = {
        f"zones/z{n}": {"warning": {"code": "NO_RESULTS_ON_PAGE", "message": "None."}} for n in range(ZONES)
    }
    machines = [{"name": f"{given['project']}-{n}", "status": "RUNNING"} for n in range(INSTANCES)]
    return [{"items": scopes | {"zones/z0": {"instances": machines}}}]


def measure(folder, rounds):
    archive = build(folder / "gcp.pyz", "gcp-list", "--gcp-api", "compute", "--target", THIS_PLATFORM)
    loop = Path(__file__).with_name("programs") / "gcp_sequential.py"
    with local_google(LATENCY) as google:
        folders = [google.add_folder(QUERY["parent"], 10 + number) for number in range(FOLDERS)]
        for number in range(PROJECTS):
            google.add_project(folders[number % FOLDERS], f"project-{number}")
        google.serve(QUERY["method"], "v1", _pages)

        def figures(program, repeats):
            with new_runner(google.url) as runner:
                variables = runner | google.variables | {"GOOGLE_OAUTH_ACCESS_TOKEN": TOKEN}
                arguments = ([sys.executable, program], variables, PROJECTS * INSTANCES, QUERY)
                memory = peak_megabytes(*arguments)  # also warms the cache
                return median(seconds(*arguments) for _ in range(repeats)), memory

        rows = {"a sequential loop": figures(loop, 1), "`gcp-list`": figures(archive, rounds)}
    print(f"| {PROJECTS} projects in {FOLDERS} folders | Time | Peak memory |\n| --- | --- | --- |")
    for name, (time, memory) in rows.items():
        print(f"| {name} | {time:.2f} s | {memory:.0f} MB |")
    (slow, _), (fast, _) = rows.values()
    print(
        f"\n`gcp-list` is {slow / fast:.1f} times as fast. Its archive, with Compute and for every Python "
        f"on {THIS_PLATFORM}, is {archive.stat().st_size / 1e6:.1f} MB.\n",
        flush=True,
    )
