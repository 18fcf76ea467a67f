import json
import re

import pytest

from rigs.aws import ACCOUNT
from rigs.http import Reply
from tfext.aws.sources.cloudfront import aws_cloudfront_distributions as distributions
from tfext.testing import run


def test_a_record_describes_its_distribution(aws):
    (id,) = aws.add_distributions(
        1, aliases=["b.example.com", "a.example.com"], Comment="Café", WebACLId="acl"
    )
    assert json.loads(run(distributions)[id]) == {
        "id": id,
        "arn": f"arn:aws:cloudfront::{ACCOUNT}:distribution/{id}",
        "account_id": ACCOUNT,
        "domain_name": aws.client("cloudfront").get_distribution(Id=id)["Distribution"]["DomainName"],
        "aliases": ["a.example.com", "b.example.com"],
        "enabled": True,
        "staging": False,
        "comment": "Café",
        "origin_domains": ["site.s3.amazonaws.com"],
        "web_acl_id": "acl",
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "shop blog old"),
        ({"enabled": False}, "old"),
        ({"staging": True}, "blog"),
        ({"staging": False, "enabled": True}, "shop"),
        ({"alias": "*.Example.com"}, "shop"),
        ({"tags": {"team": "web"}}, "shop blog"),
        ({"tags": {"team": "web", "tier": "1"}}, "shop"),
        ({"tags": {"team": ""}}, ""),
    ],
)
def test_filters_narrow_distributions(aws, query, expected):
    aws.add_distributions(1, Comment="shop", aliases=["shop.example.com"], tags={"team": "web", "tier": "1"})
    aws.add_distributions(1, Comment="blog", aliases=["blog.example.org"], tags={"team": "web"})
    aws.add_distributions(1, Comment="old", Enabled=False)

    def with_staging(call):  # moto forgets it
        reply = aws.forward(call.request)
        body = re.sub(rb"<Staging>\w+</Staging>", b"", reply.body)
        return Reply(200, body.replace(b"<Comment>blog", b"<Staging>true</Staging><Comment>blog"))

    aws.inject("GET /2020-05-31/distribution", with_staging)
    assert sorted(run(distributions, key_field="comment", **query)) == sorted(expected.split())
    assert any("tagging" in call.operation for call in aws.calls) == ("tags" in query)


def test_it_is_listed_once_whatever_the_regions_and_needs_none(aws, monkeypatch):
    ids = aws.add_distributions(1)
    assert list(run(distributions, regions="us-east-1,eu-west-1")) == ids
    monkeypatch.delenv("AWS_REGION")
    assert list(run(distributions)) == ids
