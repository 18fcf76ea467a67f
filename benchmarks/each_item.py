"""aws-list with a call for each item, against a sequential boto3 loop."""

import sys
import time
from statistics import median

from contenders import PROGRAMS, tfext_archive
from measuring import new_runner, peak_megabytes, seconds, table
from rigs.aws import ACCOUNT, Call
from rigs.http import Reply, serving

ROLES, PAGE, LATENCY = 1000, 100, 0.1
QUERY = {
    "service": "iam",
    "operation": "ListRoles",
    "key_field": "RoleName",
    "value_field": "policies",
    "each": {"policies": {"operation": "ListAttachedRolePolicies", "parameters": {"RoleName": "RoleName"}}},
}


def _roles(start):
    members = "".join(
        f"<member><RoleName>role-{number}</RoleName><Arn>arn:aws:iam::{ACCOUNT}:role/role-{number}</Arn>"
        "<Path>/</Path><CreateDate>2030-01-01T00:00:00Z</CreateDate></member>"
        for number in range(start, start + PAGE)
    )
    if start + PAGE < ROLES:
        return f"<Roles>{members}</Roles><IsTruncated>true</IsTruncated><Marker>{start + PAGE}</Marker>"
    return f"<Roles>{members}</Roles><IsTruncated>false</IsTruncated>"


def _policies():
    members = "".join(
        f"<member><PolicyName>{name}</PolicyName><PolicyArn>arn:aws:iam::aws:policy/{name}</PolicyArn></member>"
        for name in ("read", "write", "audit")
    )
    return f"<AttachedPolicies>{members}</AttachedPolicies><IsTruncated>false</IsTruncated>"


def _respond(request):
    time.sleep(LATENCY)
    call = Call.of(request)
    name = call.operation
    if name == "GetCallerIdentity":
        content = f"<Account>{ACCOUNT}</Account><Arn>arn:aws:iam::{ACCOUNT}:user/bench</Arn>"
    else:
        content = _roles(int(call.parameters.get("Marker", 0))) if name == "ListRoles" else _policies()
    return Reply(200, f"<{name}Response><{name}Result>{content}</{name}Result></{name}Response>".encode())


def measure(folder, rounds):
    archive = tfext_archive("", folder / "roles.pyz", "--aws-service", "iam", source="aws-list")
    archive.time_build()
    with serving(_respond) as url, new_runner(url) as runner:
        memory = peak_megabytes(archive.command, runner, ROLES, QUERY)  # also warms the cache
        own = median(seconds(archive.command, runner, ROLES, QUERY) for _ in range(rounds))
        loop = seconds([sys.executable, PROGRAMS / "roles_one_by_one.py"], runner, ROLES)
    table(
        [f"{ROLES:,} roles with their policies", "Time", "Peak memory"],
        [
            ["A sequential boto3 loop", f"{loop:.2f} s", ""],
            ["`aws-list` with `each`", f"{own:.2f} s", f"{memory:.0f} MB"],
        ],
    )
    print(f"With a call for each item, tfext is {loop / own:.1f} times as fast.\n", flush=True)
