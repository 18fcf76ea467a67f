"""moto behind a proxy that records requests, injects faults and adds the calls that moto lacks."""

import contextlib
import http.client
import json
import re
import sys
import uuid
from dataclasses import dataclass
from urllib.parse import parse_qsl

import boto3

from rigs.http import Reply, Request, serving
from rigs.processes import background, free_port, is_listening, wait_until

ACCOUNT = "123456789012"  # whose the starting credentials are, in moto


def answer(**body):
    return Reply(200, json.dumps(body).encode())


@dataclass
class Call:
    request: Request
    service: str
    region: str
    access_key: str
    operation: str  # its name where the request carries it, else "METHOD /path"
    parameters: dict

    @classmethod
    def of(cls, request):
        signed = re.search(
            r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/", request.headers.get("Authorization", "")
        )
        access_key, region, service = signed.groups() if signed else ("", "", "sts")
        parameters, operation = request.query, f"{request.method} {request.path}"
        if target := request.headers.get("X-Amz-Target"):
            parameters, operation = json.loads(request.body or "{}"), target.rpartition(".")[2]
        elif "urlencoded" in request.headers.get("Content-Type", ""):
            parameters = dict(parse_qsl(request.body.decode()))
            operation = parameters.get("Action", operation)
        return cls(request, service, region, access_key, operation, parameters)

    def error(self, code, status=400, message="Injected by the test"):
        if "json" in self.request.headers.get("Content-Type", ""):
            return Reply(status, json.dumps({"__type": code, "message": message}).encode())
        error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
        wrapped = f"<Response><Errors>{error}</Errors></Response>" if self.service == "ec2" else None
        return Reply(status, (wrapped or f"<ErrorResponse>{error}</ErrorResponse>").encode())


class Aws:
    def __init__(self, moto_port):
        self.url = None
        self.calls = []
        self.subscriptions = {}
        self._moto_port = moto_port
        self._faults = []
        self._session = boto3.Session()

    def reset(self):
        self.forward(Request("POST", "/moto-api/reset", {}, b""))
        for kept in (self.calls, self.subscriptions, self._faults):
            kept.clear()

    def client(self, service, region="us-east-1", account=None):
        """Straight to moto, so that a test's set-up is neither recorded nor disturbed."""
        keys = {}
        if account:
            role = f"arn:aws:iam::{account}:role/setup"
            given = self.client("sts").assume_role(RoleArn=role, RoleSessionName="setup")["Credentials"]
            keys = {
                "aws_access_key_id": given["AccessKeyId"],
                "aws_secret_access_key": given["SecretAccessKey"],
                "aws_session_token": given["SessionToken"],
            }
        return self._session.client(
            service, region, endpoint_url=f"http://127.0.0.1:{self._moto_port}", **keys
        )

    def inject(self, operation, fault, when=lambda call: True, times=10**9):
        """`fault(call)` answers the matching calls in moto's place."""
        self._faults.append({"operation": operation, "fault": fault, "when": when, "times": times})

    def calls_to(self, operation):
        return [call for call in self.calls if call.operation == operation]

    def respond(self, request):
        call = Call.of(request)
        self.calls.append(call)
        for rule in self._faults:
            if rule["times"] and rule["operation"] == call.operation and rule["when"](call):
                rule["times"] -= 1
                return rule["fault"](call)
        if found := re.fullmatch(r"/2020-05-31/distributions/(\w+)/monitoring-subscription/?", request.path):
            return self._subscription(call, found[1])
        return self.forward(request)

    def forward(self, request):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._moto_port)) as moto:
            moto.request(request.method, request.target, request.body, dict(request.headers))
            reply = moto.getresponse()
            framing = ("content-length", "connection", "transfer-encoding")
            return Reply(
                reply.status, reply.read(), {k: v for k, v in reply.getheaders() if k.lower() not in framing}
            )

    def _subscription(self, call, distribution):
        if call.request.method == "POST":
            self.subscriptions[distribution] = call.request.body
        if distribution not in self.subscriptions:
            return call.error("NoSuchMonitoringSubscription", 404)
        if call.request.method == "DELETE":
            del self.subscriptions[distribution]
        return Reply(200, self.subscriptions.get(distribution, b""))

    def add_distributions(self, count, account=None, aliases=(), tags=None, **config):
        """Returns their IDs."""
        cloudfront = self.client("cloudfront", account=account)
        origin = {
            "Id": "site",
            "DomainName": "site.s3.amazonaws.com",
            "S3OriginConfig": {"OriginAccessIdentity": ""},
        }
        base = {
            "Comment": "",
            "Enabled": True,
            "Aliases": {"Quantity": len(aliases), "Items": list(aliases)},
            "Origins": {"Quantity": 1, "Items": [origin]},
            "DefaultCacheBehavior": {"TargetOriginId": "site", "ViewerProtocolPolicy": "allow-all"},
            **config,
        }
        ids = []
        for _ in range(count):
            made = cloudfront.create_distribution(
                DistributionConfig={**base, "CallerReference": str(uuid.uuid4())}
            )
            ids.append(made["Distribution"]["Id"])
            if tags:
                items = [{"Key": key, "Value": value} for key, value in tags.items()]
                cloudfront.tag_resource(Resource=made["Distribution"]["ARN"], Tags={"Items": items})
        return ids

    def remove_distribution(self, distribution):
        cloudfront = self.client("cloudfront")
        cloudfront.delete_distribution(
            Id=distribution, IfMatch=cloudfront.get_distribution(Id=distribution)["ETag"]
        )


@contextlib.contextmanager
def local_aws():
    port = free_port()
    with background(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port):
        wait_until(lambda: is_listening(port), "moto")
        aws = Aws(port)
        with serving(aws.respond) as aws.url:
            yield aws
