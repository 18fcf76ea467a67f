import json

import pytest

from rigs.aws import ACCOUNT, answer
from rigs.http import Reply
from tfext import SourceError
from tfext.aws.sources.acm import aws_acm_certificates as certificates
from tfext.aws.sources.kms import aws_kms_keys as keys
from tfext.aws.sources.sns import aws_sns_topics as topics
from tfext.aws.sources.target_groups import aws_target_groups as target_groups
from tfext.testing import run

WEB = [{"Key": "team", "Value": "web"}]


def summary(name, **fields):
    return {
        "CertificateArn": name,
        "DomainName": name,
        "Status": "ISSUED",
        "Type": "IMPORTED",
        "KeyAlgorithm": "RSA-2048",
        "SubjectAlternativeNameSummaries": [],
        **fields,
    }


def test_certificates_have_records_and_filters(aws):
    acm = aws.client("acm")
    shop = acm.request_certificate(
        DomainName="shop.example.com", SubjectAlternativeNames=["www.example.org"], Tags=WEB
    )["CertificateArn"]
    acm.request_certificate(DomainName="blog.example.com")
    assert json.loads(run(certificates)[shop]) == {
        "arn": shop,
        "account_id": ACCOUNT,
        "region": "us-east-1",
        "domain_name": "shop.example.com",
        "subject_alternative_names": ["shop.example.com", "www.example.org"],
        "status": "PENDING_VALIDATION",
        "type": "AMAZON_ISSUED",
        "key_type": "RSA_2048",
    }
    assert not aws.calls_to("ListTagsForCertificate")
    assert (
        list(run(certificates, domain="*.EXAMPLE.org"))
        == list(run(certificates, tags={"team": "web"}))
        == [shop]
    )
    assert (
        len(run(certificates, statuses="PENDING_VALIDATION", types="AMAZON_ISSUED", key_types="RSA_2048"))
        == 2
    )
    for nothing in ({"statuses": "ISSUED"}, {"types": "IMPORTED"}, {"key_types": "EC_prime256v1"}):
        assert run(certificates, **nothing) == {}


def test_certificates_that_acm_hides_by_default_are_listed(aws):
    def as_acm_does(call):
        asked = call.parameters
        found = [summary("plain")]
        found += [summary("elliptic")] * ("EC_secp521r1" in asked.get("Includes", {}).get("keyTypes", []))
        found += [summary("acme")] * ("ACME" in asked.get("CertificateKeyPairOrigins", []))
        return answer(CertificateSummaryList=[summary("n2")] if "RootHierarchyTypes" in asked else found)

    aws.inject("ListCertificates", as_acm_does)
    assert list(run(certificates)) == ["acme", "elliptic", "n2", "plain"]


def test_alternative_names_beyond_the_summary_are_fetched(aws):
    arn, names = (
        f"arn:aws:acm:us-east-1:{ACCOUNT}:certificate/many",
        [f"n{number:03}.example.com" for number in range(120)],
    )
    cut = summary(arn, SubjectAlternativeNameSummaries=names[:100], HasAdditionalSubjectAlternativeNames=True)
    aws.inject("ListCertificates", lambda call: answer(CertificateSummaryList=[cut]))
    aws.inject(
        "DescribeCertificate", lambda call: answer(Certificate=summary(arn, SubjectAlternativeNames=names))
    )
    assert json.loads(run(certificates, domain="n119.*")[arn])["subject_alternative_names"] == names


def test_topics_come_from_every_page_and_region(aws):
    sns = aws.client("sns")
    for number in range(101):
        sns.create_topic(Name=f"topic-{number}")
    orders = aws.client("sns", "eu-west-1").create_topic(
        Name="orders.fifo", Attributes={"FifoTopic": "true"}, Tags=WEB
    )["TopicArn"]
    both = "us-east-1,eu-west-1"
    found = run(topics, regions=both)
    assert len(found) == 102
    assert json.loads(found[orders]) == {
        "arn": orders,
        "account_id": ACCOUNT,
        "region": "eu-west-1",
        "name": "orders.fifo",
        "fifo": True,
    }
    assert list(run(topics, regions=both, fifo=True)) == [orders]
    assert list(run(topics, regions=both, name="*o*s*", tags={"team": "web"})) == [orders]
    assert run(topics, name="topic-10?", tags={"team": "web"}) == {}
    assert list(run(topics, name="topic-10?", key_field="name")) == ["topic-100"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "app off signing"),
        ({"key_manager": "AWS"}, "managed"),
        ({"key_manager": "ALL", "include_pending_deletion": True}, "app doomed managed off signing"),
        ({"enabled": False}, "off"),
        ({"alias": "alias/app-*"}, "app"),
        ({"key_usages": "SIGN_VERIFY"}, "signing"),
        ({"key_manager": "ALL", "tags": {"team": "web"}}, "app"),
    ],
)
def test_filters_narrow_keys(aws, query, expected):
    kms = aws.client("kms")

    def create(name, **options):
        return kms.create_key(Description=name, **options)["KeyMetadata"]["KeyId"]

    kms.create_alias(
        AliasName="alias/app-data", TargetKeyId=create("app", Tags=[{"TagKey": "team", "TagValue": "web"}])
    )
    kms.disable_key(KeyId=create("off"))
    kms.schedule_key_deletion(KeyId=create("doomed"))
    create("signing", KeyUsage="SIGN_VERIFY", KeySpec="ECC_NIST_P256")
    managed = create("managed")
    aws.inject(
        "DescribeKey",
        lambda call: Reply(200, aws.forward(call.request).body.replace(b'"CUSTOMER"', b'"AWS"')),
        when=lambda call: managed in call.parameters["KeyId"],
    )
    aws.inject("ListAliases", lambda call: answer(Aliases=[{"AliasName": "alias/aws/unused"}, *app_aliases]))
    app_aliases = [
        {
            "AliasName": "alias/app-data",
            "TargetKeyId": kms.describe_key(KeyId="alias/app-data")["KeyMetadata"]["KeyId"],
        }
    ]
    assert list(run(keys, key_field="description", **query)) == expected.split()
    assert managed not in [call.parameters["KeyId"] for call in aws.calls_to("ListResourceTags")]


def test_a_key_that_cannot_be_described_fails_the_run_unless_excluded(aws):
    locked = aws.client("kms").create_key()["KeyMetadata"]["KeyId"]
    aws.inject(
        "DescribeKey",
        lambda call: call.error("AccessDeniedException"),
        when=lambda call: locked in call.parameters["KeyId"],
    )
    with pytest.raises(SourceError, match="kms:DescribeKey"):
        run(keys)
    assert locked not in run(keys, key_field="id", exclude_key_ids=locked)


def test_target_groups_of_lambdas_too_with_tags_asked_for_in_twenties(aws):
    vpc = aws.client("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    elb = aws.client("elbv2")
    for number in range(44):
        elb.create_target_group(
            Name=f"web-{number}",
            Protocol="HTTP",
            Port=80,
            VpcId=vpc,
            TargetType="ip",
            **({"Tags": WEB} if number % 2 else {}),
        )
    arn = elb.create_target_group(Name="function", TargetType="lambda")["TargetGroups"][0]["TargetGroupArn"]
    assert json.loads(run(target_groups, target_types="lambda")[arn]) == {
        "arn": arn,
        "arn_suffix": arn.rpartition(":")[2],
        "account_id": ACCOUNT,
        "region": "us-east-1",
        "name": "function",
        "target_type": "lambda",
        "protocol": None,
        "port": None,
        "vpc_id": None,
        "load_balancer_arns": [],
    }
    assert len(run(target_groups, vpc_id=vpc)) == len(run(target_groups, protocols="HTTP")) == 44
    assert run(target_groups, name="web-7", value_field="port", key_field="name") == {"web-7": "80"}
    assert run(target_groups, load_balancer_arn="arn:other") == {}
    assert len(run(target_groups, tags={"team": "web"})) == 22
    assert [
        sum(name.startswith("ResourceArns") for name in call.parameters)
        for call in aws.calls_to("DescribeTags")
    ] == [20, 20, 5]
