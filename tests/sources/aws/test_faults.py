"""Each fault ends in the complete result, or in an error and no result."""

import dataclasses
import re

import pytest

from rigs.http import RESET, SILENCE, Reply
from rigs.processes import failure_of, result_of, tfext

LIST = "GET /2020-05-31/distribution"


def later_page(call):
    return "Marker" in call.parameters


@pytest.fixture
def paged(aws):
    """Three distributions, served two to a page."""

    def small_page(call):
        separator = "&" if "?" in call.request.target else "?"
        return aws.forward(
            dataclasses.replace(call.request, target=f"{call.request.target}{separator}MaxItems=2")
        )

    def altered(change):
        return lambda call: change(small_page(call))

    def list_with(fault, when=later_page, timeout=60, **rule):
        aws.inject(LIST, fault, when, **rule)
        aws.inject(LIST, small_page)
        return tfext("run", "aws-cloudfront-distributions", "-q", f"timeout_seconds={timeout}")

    list_with.ids = set(aws.add_distributions(3))
    list_with.altered = altered
    return list_with


def cut_off(reply):
    return Reply(200, reply.body[:100], reply.headers, claimed_length=len(reply.body))


def test_throttling_on_a_later_page_is_retried_past_botocores_limit(paged):
    assert set(result_of(paged(lambda call: call.error("Throttling"), times=5))) == paged.ids


@pytest.mark.parametrize("fault", ["reset", "cut off", "503"])
def test_a_passing_fault_is_retried(paged, fault):
    faults = {"reset": lambda call: RESET, "cut off": paged.altered(cut_off), "503": lambda call: Reply(503)}
    assert set(result_of(paged(faults[fault], times=2))) == paged.ids


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda call: call.error("Throttling"), "kept throttling"),
        (lambda call: RESET, "Check this runner's network"),
        (lambda call: SILENCE, "Read timeout"),
        (lambda call: Reply(200, b""), "reply was empty"),
        (lambda call: Reply(200, b"<html><body>Sign in</body></html>"), "web page"),
        (lambda call: Reply(200, b"<DistributionList><Items>"), "Unable to parse"),
    ],
)
def test_a_lasting_fault_fails_and_names_the_call(paged, fault, cause):
    message = failure_of(paged(fault, timeout=7))
    assert "ListDistributions failed for account 123456789012" in message
    assert cause in message


def test_a_truncated_page_with_no_token_fails(paged):
    drop_token = paged.altered(
        lambda reply: Reply(200, re.sub(rb"<NextMarker>.*</NextMarker>", b"", reply.body))
    )
    assert "cut short" in failure_of(paged(drop_token, when=lambda call: True))


def test_a_repeated_token_fails(paged):
    page = (
        b"<DistributionList><IsTruncated>true</IsTruncated><NextMarker>same</NextMarker></DistributionList>"
    )
    assert "repeated a paging token" in failure_of(paged(lambda call: Reply(200, page)))


def test_a_page_that_counts_items_and_holds_none_fails(paged):
    page = b"<DistributionList><IsTruncated>false</IsTruncated><Quantity>3</Quantity></DistributionList>"
    assert "counts 3 items and gave none" in failure_of(paged(lambda call: Reply(200, page)))
