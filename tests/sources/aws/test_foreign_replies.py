"""A page that is not the operation's own never ends a list, in any of AWS's protocols."""

import json

import botocore.session
import pytest
from botocore.parsers import ResponseParserError
from hypothesis import given, settings
from hypothesis import strategies as st

from rigs import foreign
from rigs.http import Reply, serving
from tfext import SourceError, source
from tfext.aws import AwsQuery, fan_out
from tfext.aws.client.replies import check_reply
from tfext.testing import run

CORE = botocore.session.Session()
IDENTITY = b"<r><GetCallerIdentityResult><Account>111111111111</Account><Arn>arn:aws:x</Arn></GetCallerIdentityResult></r>"


def cbor(value):
    if isinstance(value, str):
        return bytes([0x60 + len(value)]) + value.encode()
    if isinstance(value, list):
        return bytes([0x80 + len(value)]) + b"".join(map(cbor, value))
    return bytes([0xA0 + len(value)]) + b"".join(cbor(key) + cbor(item) for key, item in value.items())


def as_object(encode, items, name, token):
    return lambda item, following: encode({items: [{name: item}]} | ({token: following} if following else {}))


def as_xml(page, token):
    return lambda item, following: page.format(item, token.format(following) if following else "").encode()


def as_json(value):
    return json.dumps(value).encode()


# The service, the method, and a page of one item with the token that follows it.
LISTINGS = {
    "json": ("kms", "list_keys", as_object(as_json, "Keys", "KeyId", "NextMarker")),
    "rest-json": ("lambda", "list_functions", as_object(as_json, "Functions", "FunctionName", "NextMarker")),
    "cbor": ("eventbridgev2", "list_event_buses", as_object(cbor, "EventBuses", "Name", "NextToken")),
    "query": (
        "sns",
        "list_topics",
        as_xml(
            "<r><ListTopicsResult><Topics><member><TopicArn>{}</TopicArn></member></Topics>{}</ListTopicsResult></r>",
            "<NextToken>{}</NextToken>",
        ),
    ),
    "ec2": (
        "ec2",
        "describe_vpcs",
        as_xml(
            "<DescribeVpcsResponse><vpcSet><item><vpcId>{}</vpcId></item></vpcSet>{}</DescribeVpcsResponse>",
            "<nextToken>{}</nextToken>",
        ),
    ),
    "rest-xml": (
        "cloudfront",
        "list_distributions",
        as_xml(
            "<DistributionList><Items><DistributionSummary><Id>{}</Id></DistributionSummary></Items>{}</DistributionList>",
            "<IsTruncated>true</IsTruncated><NextMarker>{}</NextMarker>",
        ),
    ),
    "s3": (
        "s3",
        "list_buckets",
        as_xml(
            "<ListAllMyBucketsResult><Buckets><Bucket><Name>{}</Name></Bucket></Buckets>{}</ListAllMyBucketsResult>",
            "<ContinuationToken>{}</ContinuationToken>",
        ),
    ),
}


@pytest.mark.parametrize("protocol", LISTINGS)
def test_a_foreign_body_in_place_of_any_page_fails(protocol, monkeypatch):
    service, method, page = LISTINGS[protocol]
    pages = [page("item-1", "two"), page("item-2", "three"), page("item-3", None)]
    waiting = []

    def respond(request):
        if b"GetCallerIdentity" in request.body:
            return Reply(200, IDENTITY)
        return Reply(200, waiting.pop(0)) if waiting else Reply(400)  # botocore retries S3's <Error>

    @source
    def listing(query: AwsQuery):
        def read(scope):
            def items():
                text = str(list(scope.pages(service, method)))
                return [name for name in ("item-1", "item-2", "item-3") if name in text]

            waiting[:] = pages
            assert len(items()) == 3

            def check(body, position):
                waiting[:] = [*pages[:position], body]
                with pytest.raises((ResponseParserError, scope.client(service).exceptions.ClientError)):
                    items()

            for body in foreign.SAMPLES:
                check(body, 1)
            settings(max_examples=40)(given(foreign.bodies, st.integers(0, 2))(check))()
            waiting[:] = [pages[0], b"<meta/>"]
            return items()

        return {"found": list(fan_out(query, read))}

    with serving(respond) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        with pytest.raises(SourceError, match="failed for account 111111111111.*not this operation's"):
            run(listing)


def check(name, body, headers=()):
    service, operation = name.split(":")
    reply = {"status_code": 200, "body": body.encode(), "headers": dict(headers)}
    return check_reply(CORE.get_service_model(service).operation_model(operation), reply)


S3 = 'xmlns="http://s3.amazonaws.com/doc/2006-03-01/"'


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("sqs:ListQueues", "{}"),
        ("kms:ListKeys", '{"Keys": [], "Newer": {"a": [1]}, "Others": []}'),
        ("kms:ListKeys", '{"Truncated": false, "KeyCount": 0}'),
        ("lambda:ListFunctions", '{"Functions": null, "NextMarker": null}'),
        ("imagebuilder:ListImages", '{"requestId": "1"}'),
        ("quicksight:ListDashboards", '{"Status": 200, "RequestId": "1"}'),
        ("ecs:DescribeClusters", '{"failures": [{"reason": "MISSING"}]}'),
        ("sns:ListTopics", "<ListTopicsResponse><ListTopicsResult/></ListTopicsResponse>"),
        ("sns:ListTopics", "<r><ListTopicsResult><Newer>1</Newer></ListTopicsResult></r>"),
        ("ec2:DescribeVpcs", "<DescribeVpcsResponse><requestId>1</requestId></DescribeVpcsResponse>"),
        (
            "ec2:DescribeVpcs",
            f"<!--{' ' * 5000}--><DescribeVpcsResponse><vpcSet/><newer/></DescribeVpcsResponse>",
        ),
        ("cloudfront:ListDistributions", "<DistributionList><Quantity>0</Quantity></DistributionList>"),
        ("s3:ListObjectsV2", "<ListBucketResult><Name>b</Name><Newer/></ListBucketResult>"),
        ("s3:ListBuckets", f"<ListAllMyBucketsResult {S3}/>"),
        ("s3:GetBucketVersioning", "<VersioningConfiguration/>"),
        ("s3:GetBucketLocation", f"<LocationConstraint {S3}>eu-west-1</LocationConstraint>"),
        ("s3:GetBucketTagging", "<Tagging><TagSet/></Tagging>"),
    ],
    ids=lambda value: value[:30],
)
def test_empty_pages_and_newer_fields_pass(name, body):
    assert check(name, body) is None


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("kms:ListKeys", '{"Keys": {}}'),
        ("kms:ListKeys", '{"Aliases": [], "Truncated": false}'),
        ("kms:DescribeKey", '{"message": "denied"}'),
        ("imagebuilder:ListWorkflowExecutions", '{"message": "denied"}'),
        ("quicksight:ListDashboards", '{"Status": 403, "Message": "denied"}'),
        ("ec2:DescribeVpcs", "<DescribeVpcsResponse><Errors/></DescribeVpcsResponse>"),
        ("s3:ListObjectsV2", "<ListAllMyBucketsResult><Prefix/></ListAllMyBucketsResult>"),
        ("apigateway:GetRestApis", '{"items": [{"id": "a"}]}'),
        ("s3:GetBucketTagging", "<meta/>"),
    ],
)
def test_near_misses_fail(name, body):
    with pytest.raises(ResponseParserError, match="not this operation's"):
        check(name, body)


def test_an_empty_object_needs_awss_header_where_the_model_requires_the_list():
    assert check("firehose:ListDeliveryStreams", "{}", {"x-amzn-requestid": "1"}) is None
    with pytest.raises(ResponseParserError):
        check("firehose:ListDeliveryStreams", "{}")


def test_only_a_policy_is_taken_for_a_buckets_policy():
    def check(body):
        reply = {"status_code": 200, "headers": {}, "body": body}
        return check_reply(CORE.get_service_model("s3").operation_model("GetBucketPolicy"), reply)

    assert check(b'{\n"Version": "2012-10-17", "Statement": []}') is None
    for body in (b"<html>Blocked</html>", b'{"message": "Request blocked by policy"}', b""):
        with pytest.raises(ResponseParserError, match="no policy"):
            check(body)
