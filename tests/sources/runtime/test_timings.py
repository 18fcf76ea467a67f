"""--debug says where the time went."""

import re

from rigs.fly import answer
from rigs.processes import succeeds, tfext

_SUMMARY = r"tfext: start-up [\d.]+ s; source [\d.]+ s; 3 calls, 1 of them retries, took [\d.]+ s; throttled for ([\d.]+) s"


def test_an_aws_call_shows_its_place_duration_and_retries(aws):
    aws.inject("ListTopics", lambda call: call.error("Throttling"), times=1)
    said = succeeds(tfext("run", "aws-sns-topics", "-q", "regions=eu-west-1", "--debug")).stderr
    call = "ListTopics for account 123456789012 in eu-west-1"
    (pause,) = re.findall(rf"{call}: 400 Throttling in [\d.]+ s; trying again in ([\d.]+) s", said)
    assert re.search(rf"{call}: 200 in [\d.]+ s \(retry 1\)", said)
    assert abs(float(re.search(_SUMMARY, said)[1]) - float(pause)) < 0.02


def test_an_http_call_counts_the_pause_that_the_server_asked_for(fly):
    fly.apps = [{"id": name, "name": name} for name in "abc"]
    fly.faults = [answer({}, 429, **{"Retry-After": "1"})]
    said = succeeds(tfext("run", "fly-apps", "-q", "org=acme", "--debug")).stderr
    assert f"Listing the apps of acme at {fly.url.removeprefix('http://')}: 429 in" in said
    assert float(re.search(_SUMMARY, said)[1]) >= 1
