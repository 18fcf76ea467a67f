"""Lists that AWS narrows by a default or a cap, or pages in an unusual way, are whole or fail."""

import json

import pytest

from rigs.aws import answer
from rigs.http import Reply
from tfext import SourceError, source
from tfext.aws import AwsQuery, fan_out
from tfext.aws.sources.list_operation import aws_list
from tfext.testing import run

ALARMS = {"service": "cloudwatch", "operation": "DescribeAlarms", "key_field": "AlarmName"}
CERTIFICATES = {"service": "acm", "operation": "ListCertificates", "key_field": "CertificateArn"}
JOBS = {"service": "batch", "operation": "ListJobs", "key_field": "jobName"}
QUEUE = "arn:aws:sqs:us-east-1:123456789012:dead"


def body_of(call):
    return json.loads(call.request.body)


def test_connected_clusters_are_listed_unless_the_query_chooses(aws):
    aws.inject(
        "GET /clusters",
        lambda call: answer(clusters=["own", *["connected"] * (call.parameters.get("include") == "all")]),
    )
    query = {"service": "eks", "operation": "ListClusters"}
    assert list(run(aws_list, **query)) == ["connected", "own"]
    assert list(run(aws_list, **query, parameters={"include": []})) == ["own"]


def test_managed_resources_are_asked_for_wherever_ec2_can_hide_them(aws):
    run(aws_list, service="ec2", operation="DescribeVolumes", key_field="VolumeId")
    assert aws.calls_to("DescribeVolumes")[0].parameters["IncludeManagedResources"] == "true"


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, "acme elliptic n2 plain"),
        ({"Includes": {"keyUsage": ["ANY"]}}, "acme elliptic n2 plain"),
        ({"Includes": {"keyTypes": []}}, "acme elliptic n2 plain"),
        ({"Includes": {"keyTypes": ["RSA_2048"]}}, "acme n2 plain"),
        ({"CertificateKeyPairOrigins": ["AWS_MANAGED"]}, "elliptic n2 plain"),
        ({"RootHierarchyTypes": ["N2_AMAZON_MANAGED"]}, "n2"),
    ],
)
def test_each_of_acms_defaults_is_widened_on_its_own(aws, parameters, expected):
    def certificates(call):
        asked = call.parameters
        assert asked["Includes"].get("keyUsage") == parameters.get("Includes", {}).get("keyUsage")
        found = ["plain", *["elliptic"] * ("EC_prime256v1" in asked["Includes"]["keyTypes"])]
        found += ["acme"] * ("ACME" in asked["CertificateKeyPairOrigins"])
        found = ["n2"] if "RootHierarchyTypes" in asked else found
        return answer(CertificateSummaryList=[{"CertificateArn": arn} for arn in found])

    aws.inject("ListCertificates", certificates)
    assert list(run(aws_list, **CERTIFICATES, parameters=parameters)) == expected.split()


def test_a_job_that_moves_on_between_requests_is_listed_once(aws):
    ids = {"RUNNABLE": ["a", "b"], "RUNNING": ["a"]}

    def jobs(call):
        status = body_of(call).get("jobStatus", "RUNNING")
        found = ids.get(status, [])
        return answer(jobSummaryList=[{"jobId": id_, "jobName": id_[0], "status": status} for id_ in found])

    aws.inject("POST /v1/listjobs", jobs)
    assert run(aws_list, **JOBS, value_field="status") == {"a": "RUNNABLE", "b": "RUNNABLE"}
    assert list(run(aws_list, **JOBS, parameters={"filters": [{"name": "JOB_NAME", "values": ["a"]}]})) == [
        "a"
    ]
    ids["FAILED"] = ["a2"]  # another job of the same name
    with pytest.raises(SourceError, match='"a"'):
        run(aws_list, **JOBS, value_field="status")


def test_every_kind_of_alarm_can_be_read_and_one_passed_over_is_noted(aws, capfd):
    def alarms(call):
        kinds = call.parameters.get("AlarmTypes", ["MetricAlarm"])
        return answer(**{f"{kind}s": [{"AlarmName": kind}] for kind in kinds})

    aws.inject("DescribeAlarms", alarms)
    with pytest.raises(SourceError, match="several lists") as refusal:
        run(aws_list, **ALARMS)
    joined = str(refusal.value).split('"')[-2]
    assert list(run(aws_list, **ALARMS, items=joined)) == ["CompositeAlarm", "LogAlarm", "MetricAlarm"]
    run(aws_list, **ALARMS, items="MetricAlarms", parameters={"AlarmTypes": ["MetricAlarm"]})
    assert "Note" not in capfd.readouterr().err
    assert list(run(aws_list, **ALARMS, items="CompositeAlarms")) == ["CompositeAlarm"]
    assert capfd.readouterr().err.count("also returned LogAlarms, MetricAlarms") == 1
    run(aws_list, **ALARMS, items=joined, parameters={"ChildrenOfAlarmName": "a"})
    assert aws.calls_to("DescribeAlarms")[-1].parameters == {"ChildrenOfAlarmName": "a"}


def test_a_refused_widening_says_how_to_ask_for_less(aws):
    aws.inject("ListResourcesForWebACL", lambda call: call.error("AccessDeniedException"))
    with pytest.raises(SourceError, match="tfext added ResourceType"):
        run(aws_list, service="wafv2", operation="ListResourcesForWebACL", parameters={"WebACLArn": "a" * 20})


def test_a_kept_default_is_noted_once_and_only_when_it_applies(aws, capfd):
    query = {"service": "ecs", "operation": "ListTaskDefinitions", "regions": "us-east-1,eu-west-1"}
    run(aws_list, **query)
    assert capfd.readouterr().err.count("leaves out task definitions that are not ACTIVE") == 1
    assert aws.calls_to("ListTaskDefinitions")[0].parameters == {}
    run(aws_list, **query, parameters={"status": "ACTIVE"})
    assert "Note" not in capfd.readouterr().err


def test_a_list_that_needs_a_switch_gets_it(aws):
    def parents(call):
        if body_of(call).get("IncludeAllLinksToEachParent"):
            return answer(ParentLinks=[{"ObjectIdentifier": "p", "LinkName": "link"}])
        return answer(Parents={"p": "link"})

    aws.inject("POST /amazonclouddirectory/2017-01-11/object/parent", parents)
    parameters = {"DirectoryArn": "a", "ObjectReference": {"Selector": "/a"}}
    query = {"service": "clouddirectory", "operation": "ListObjectParents", "parameters": parameters}
    assert list(run(aws_list, **query, key_field="LinkName")) == ["link"]
    assert list(run(aws_list, **query, items="keys(Parents)")) == ["p"]
    parameters["IncludeAllLinksToEachParent"] = False
    with pytest.raises(SourceError, match="leaves ParentLinks empty"):
        run(aws_list, **query, key_field="LinkName")


def test_a_cap_is_raised_to_the_models_maximum_and_reaching_it_fails(aws):
    ids = [f"job-{number}" for number in range(1023)]
    aws.inject("GET /ml/endpoints", lambda call: answer(ids=ids[: int(call.parameters.get("maxItems", 10))]))
    query = {"service": "neptunedata", "operation": "ListMLEndpoints"}
    assert len(run(aws_list, **query)) == 1023
    with pytest.raises(SourceError, match=r"as long as maxItems allows \(5\).\nRaise maxItems"):
        run(aws_list, **query, parameters={"maxItems": 5})
    ids.append("last")
    with pytest.raises(SourceError, match=r"as long as maxItems allows \(1024\).\nNarrow"):
        run(aws_list, **query)


def test_a_cap_that_the_model_lacks_comes_from_the_table(aws):
    tasks = [{"TaskHandle": str(number)} for number in range(9)]
    aws.inject(
        "ListMessageMoveTasks", lambda call: answer(Results=tasks[: call.parameters.get("MaxResults", 1)])
    )
    query = {"service": "sqs", "operation": "ListMessageMoveTasks", "parameters": {"SourceArn": QUEUE}}
    assert len(run(aws_list, **query, key_field="TaskHandle")) == 9
    tasks.append({"TaskHandle": "last"})
    with pytest.raises(SourceError, match=r"allows \(10\)"):
        run(aws_list, **query, key_field="TaskHandle")


def test_a_cap_without_a_parameter_names_the_operation_that_pages(aws):
    members = "".join(f"<member><LogicalResourceId>r{n}</LogicalResourceId></member>" for n in range(100))
    result = f"<DescribeStackResourcesResult><StackResources>{members}</StackResources></DescribeStackResourcesResult>"
    page = f"<DescribeStackResourcesResponse>{result}</DescribeStackResourcesResponse>"
    aws.inject("DescribeStackResources", lambda call: Reply(200, page.encode()))
    with pytest.raises(SourceError, match="use ListStackResources"):
        run(
            aws_list,
            service="cloudformation",
            operation="DescribeStackResources",
            key_field="LogicalResourceId",
        )


def test_a_search_that_says_it_is_incomplete_fails(aws):
    count = {"Complete": True, "TotalResources": 1}
    aws.inject("POST /Search", lambda call: answer(Resources=[{"Arn": "a"}], Count=count))
    query = {"service": "resource-explorer-2", "operation": "Search", "parameters": {"QueryString": "x"}}
    assert list(run(aws_list, **query, key_field="Arn", allow_operation=True)) == ["a"]
    count["Complete"] = False
    with pytest.raises(SourceError, match=r"Count\.Complete is false"):
        run(aws_list, **query, key_field="Arn", allow_operation=True)


def test_a_flagged_list_fails_only_the_query_that_reads_it(aws):
    execution = {"DocumentName": "d", "StepExecutions": [{"StepName": "a"}], "StepExecutionsTruncated": True}
    aws.inject("GetAutomationExecution", lambda call: answer(AutomationExecution=execution))
    query = {"service": "ssm", "operation": "GetAutomationExecution", "allow_operation": True}
    query["parameters"] = {"AutomationExecutionId": "a" * 36}
    assert list(run(aws_list, **query, items="[AutomationExecution.DocumentName]")) == ["d"]
    with pytest.raises(SourceError, match="StepExecutionsTruncated is true"):
        run(aws_list, **query, items="AutomationExecution.StepExecutions", key_field="StepName")


@pytest.mark.parametrize("size", [{}, {"PageSize": 10}])
def test_numbered_pages_are_read_up_to_the_total(aws, size):
    results = [{"Id": str(number)} for number in range(25)]

    def page(call):
        length, number = call.parameters.get("PageSize", 10), call.parameters.get("PageNumber", 1)
        found = results[:100][(number - 1) * length : number * length]
        return answer(ResultItems=found, TotalNumberOfResults=len(results))

    aws.inject("Query", page)
    query = {"service": "kendra", "operation": "Query", "parameters": {"IndexId": "a" * 36, **size}}
    query |= {"items": "ResultItems", "key_field": "Id", "allow_operation": True}
    assert len(run(aws_list, **query)) == 25
    results += [{"Id": str(number)} for number in range(25, 101)]
    with pytest.raises(SourceError, match="counts 101 items and gave 100"):
        run(aws_list, **query)


def streams_two_at_a_time(call):
    rest = [name for name in "abcde" if name > call.parameters.get("ExclusiveStartDeliveryStreamName", "")]
    return answer(DeliveryStreamNames=rest[:2], HasMoreDeliveryStreams=len(rest) > 2)


def test_a_list_goes_on_from_its_last_item(aws):
    aws.inject("ListDeliveryStreams", streams_two_at_a_time)
    query = {"service": "firehose", "operation": "ListDeliveryStreams"}
    assert list(run(aws_list, **query)) == list("abcde")
    assert list(run(aws_list, **query, parameters={"ExclusiveStartDeliveryStreamName": "b"})) == list("cde")


def test_what_a_token_stands_for_is_not_sent_with_it(aws):
    def shards(call):
        if "NextToken" not in call.parameters:
            return answer(Shards=[{"ShardId": "a"}], NextToken="more")
        if "StreamName" in call.parameters:
            return call.error("InvalidArgumentException")
        return answer(Shards=[{"ShardId": "b"}])

    aws.inject("ListShards", shards)
    query = {"service": "kinesis", "operation": "ListShards", "parameters": {"StreamName": "s"}}
    assert list(run(aws_list, **query, key_field="ShardId")) == ["a", "b"]


def test_buckets_are_asked_for_in_pages(aws):
    run(aws_list, service="s3", operation="ListBuckets", key_field="Name")
    assert aws.calls_to("GET /")[0].parameters == {"max-buckets": "10000"}


@pytest.mark.parametrize("direction", [{}, {"startFromHead": False}])
@pytest.mark.parametrize(
    ("service", "operation", "events", "token", "parameters"),
    [
        ("logs", "GetLogEvents", "events", "nextToken", {}),
        (
            "lightsail",
            "GetRelationalDatabaseLogEvents",
            "resourceLogEvents",
            "pageToken",
            {"relationalDatabaseName": "db"},
        ),
    ],
)
def test_a_log_is_read_until_its_token_repeats(aws, service, operation, events, token, parameters, direction):
    pages = [["a"], [], ["b"]]

    def log(call):
        _, at = call.parameters.get(token, "f/0" if call.parameters.get("startFromHead") else "b/2").split(
            "/"
        )
        at = int(at)
        return answer(
            **{events: [{"message": text} for text in (pages[at] if 0 <= at < 3 else [])]},
            nextForwardToken=f"f/{min(at + 1, 3)}",
            nextBackwardToken=f"b/{max(at - 1, -1)}",
        )

    aws.inject(operation, log)
    query = {"service": service, "operation": operation, "key_field": "message", "allow_operation": True}
    assert list(run(aws_list, **query, parameters={"logStreamName": "s"} | parameters | direction)) == [
        "a",
        "b",
    ]


def test_authors_get_the_paging_but_not_the_widening(aws):
    @source
    def names(query: AwsQuery):
        def read(scope):
            list(scope.pages("eks", "list_clusters"))
            for page in scope.pages("firehose", "list_delivery_streams"):
                yield from ((name, name) for name in page["DeliveryStreamNames"])

        return dict(fan_out(query, read))

    aws.inject("ListDeliveryStreams", streams_two_at_a_time)
    assert list(run(names)) == list("abcde")
    assert aws.calls_to("GET /clusters")[0].parameters == {}
