"""ARN forms that several Terraform types share, or that hide part of the id. AWS is asked which it is."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jmespath

from tfext.aws.arns.import_ids import Arn, Target, from_table, match
from tfext.aws.scope import Scope
from tfext.listing.paging import batches

IMPORT_PERMISSIONS = [
    "cloudfront:ListDistributions",
    "cloudwatch:DescribeAlarms",
    "dynamodb:DescribeTable",
    "ec2:DescribeNetworkAcls",
    "ec2:DescribeRouteTables",
    "ec2:DescribeSecurityGroups",
    "ec2:DescribeSubnets",
    "ec2:DescribeVpcs",
    "ecs:DescribeServices",
    "ecs:ListTaskDefinitions",
    "kms:DescribeKey",
    "rds:DescribeDBClusters",
    "rds:DescribeDBInstances",
    "secretsmanager:ListSecrets",
    "ssm:DescribeParameters",
]

# Each look-up takes names, as its pattern matched them, and yields a target or a reason for those that exist.
Found = Iterator[tuple[str, Target | str]]


def import_targets(scope: Scope, arns: Iterable[str]) -> dict[str, Target | str]:
    """For each ARN, the Terraform `type` and import `id`, or the reason why there are none.

    Calls are made only for the kinds that are present. They need IMPORT_PERMISSIONS.
    """
    return {arn.text: found for arn, found in _identify(scope, map(Arn.parse, arns))}


def _identify(scope: Scope, arns: Iterable[Arn]) -> Iterator[tuple[Arn, Target | str]]:
    waiting: dict[str, dict[str, Arn]] = {}
    for arn in arns:
        pattern, parts = next(((p, parts) for p in _LOOKUPS if (parts := match(p, arn))), ("", ()))
        if arn.account_id not in ("", scope.account_id):
            yield arn, "another account owns it"
        elif not pattern:
            yield arn, from_table(arn)
        elif arn.region not in ("", scope.region):
            yield arn, "it is in a region that was not read"
        else:
            waiting.setdefault(pattern, {})["/".join(parts)] = arn
    for pattern, named in waiting.items():
        found = dict(_LOOKUPS[pattern](scope, list(named)))
        for name, arn in named.items():
            yield arn, found.get(name, "its service does not list it, so it was probably deleted")


def _items(pages: Iterable[dict[str, Any]], path: str) -> Iterator[Any]:
    for page in pages:
        yield from jmespath.search(path, page) or []


_ALARM_TYPES = {
    "MetricAlarm": "aws_cloudwatch_metric_alarm",
    "CompositeAlarm": "aws_cloudwatch_composite_alarm",
}


def _alarms(scope: Scope, names: list[str]) -> Found:
    # AWS lists only the kinds that are asked for, and botocore reads only those that its model has.
    kinds = scope.client("cloudwatch").meta.service_model.shape_for("AlarmType").enum
    if "LogAlarm" not in kinds:
        reason = "it was deleted, or is a log alarm, which this version of botocore cannot read"
        yield from ((name, reason) for name in names)  # replaced below for those that are found
    for batch in batches(names, 100):
        for page in scope.pages("cloudwatch", "describe_alarms", AlarmNames=batch, AlarmTypes=kinds):
            for kind in kinds:
                for name in (alarm["AlarmName"] for alarm in page.get(f"{kind}s", [])):
                    if kind in _ALARM_TYPES:
                        yield name, Target(_ALARM_TYPES[kind], name)
                    else:
                        yield name, f"it is a {kind}, for which tfext knows no Terraform type"


def _distributions(scope: Scope, names: list[str]) -> Found:
    for summary in _items(scope.pages("cloudfront", "list_distributions"), "DistributionList.Items"):
        kind = "multitenant_" if summary.get("ConnectionMode") == "tenant-only" else ""
        yield summary["Id"], Target(f"aws_cloudfront_{kind}distribution", summary["Id"])


def _tables(scope: Scope, names: list[str]) -> Found:
    dynamodb = scope.client("dynamodb")
    for name in names:
        try:
            table = dynamodb.describe_table(TableName=name)["Table"]
        except dynamodb.exceptions.ResourceNotFoundException:
            continue
        if table.get("Replicas"):
            yield name, "a global table: AWS does not say which region's is the aws_dynamodb_table"
        else:
            yield name, Target("aws_dynamodb_table", name)


def _ec2(kind: str, noun: str, is_default: str) -> Callable[[Scope, list[str]], Found]:
    """What AWS makes by itself has types of its own, like aws_default_vpc."""

    def look_up(scope: Scope, names: list[str]) -> Found:
        for item in _items(scope.pages("ec2", f"describe_{kind}s", MaxResults=100), f"{noun}s"):
            id_ = item.get(f"{noun}Id") or item["GroupId"]
            if not jmespath.search(is_default, item):
                yield id_, Target(f"aws_{kind}", id_)
            elif kind == "route_table":
                yield id_, "a main route table is either an aws_default_route_table or an aws_route_table"
            else:
                yield id_, Target(f"aws_default_{kind}", id_)

    return look_up


def _services(scope: Scope, names: list[str]) -> Found:
    clusters: dict[str, list[str]] = {}
    for name in names:
        cluster, service = name.split("/")
        clusters.setdefault(cluster, []).append(service)
    ecs = scope.client("ecs")
    for cluster, services in clusters.items():
        for batch in batches(services, 10):
            try:
                described = ecs.describe_services(cluster=cluster, services=batch)["services"]
            except ecs.exceptions.ClusterNotFoundException:
                break
            for found in (found for found in described if found["status"] == "ACTIVE"):
                name = f"{cluster}/{found['serviceName']}"
                if found.get("resourceManagementType") == "ECS":
                    yield name, Target("aws_ecs_express_gateway_service", found["serviceArn"])
                else:
                    yield name, Target("aws_ecs_service", name)


def _task_definitions(scope: Scope, names: list[str]) -> Found:
    # Every replaced revision keeps its tags, and only the active ones can be imported.
    for arn in _items(scope.pages("ecs", "list_task_definitions", status="ACTIVE"), "taskDefinitionArns"):
        yield arn.partition("/")[2], Target("aws_ecs_task_definition", arn)


def _keys(scope: Scope, names: list[str]) -> Found:
    kms = scope.client("kms")
    for name in names:
        try:
            key = kms.describe_key(KeyId=name)["KeyMetadata"]
        except kms.exceptions.NotFoundException:
            continue
        is_replica = key.get("MultiRegionConfiguration", {}).get("MultiRegionKeyType") == "REPLICA"
        kind = ("replica_" if is_replica else "") + ("external_" if key.get("Origin") == "EXTERNAL" else "")
        if key["KeyState"].endswith("Deletion"):
            yield name, "it is pending deletion"
        else:
            yield name, Target(f"aws_kms_{kind}key", name)


_OTHER_DATABASES = {"docdb": "aws_docdb_cluster", "neptune": "aws_neptune_cluster"}


def _database_clusters(scope: Scope, names: list[str]) -> Found:
    for cluster in _items(scope.pages("rds", "describe_db_clusters"), "DBClusters"):
        name = cluster["DBClusterIdentifier"]
        yield name, Target(_OTHER_DATABASES.get(cluster["Engine"], "aws_rds_cluster"), name)


def _database_instances(scope: Scope, names: list[str]) -> Found:
    for instance in _items(scope.pages("rds", "describe_db_instances"), "DBInstances"):
        name, engine = instance["DBInstanceIdentifier"], instance["Engine"]
        if engine in _OTHER_DATABASES or engine.startswith("aurora"):
            yield name, Target(f"{_OTHER_DATABASES.get(engine, 'aws_rds_cluster')}_instance", name)
        elif instance.get("DBClusterIdentifier"):
            yield name, "its Multi-AZ cluster manages it"
        else:
            yield name, Target("aws_db_instance", name)


def _secrets(scope: Scope, names: list[str]) -> Found:
    for secret in _items(scope.pages("secretsmanager", "list_secrets", MaxResults=100), "SecretList"):
        name = secret["ARN"].partition(":secret:")[2]
        if secret.get("OwningService"):
            yield name, "another AWS service manages it"
        elif secret.get("PrimaryRegion", scope.region) != scope.region:
            yield name, "it is a replica, managed through its primary secret"
        elif not secret.get("DeletedDate"):
            yield name, Target("aws_secretsmanager_secret", secret["ARN"])


def _parameters(scope: Scope, names: list[str]) -> Found:
    yield from ((name, Target("aws_ssm_parameter", f"/{name}")) for name in names if "/" in name)
    # "flat" and "/flat" have the same ARN. Describing them reads no value.
    for batch in batches([name for name in names if "/" not in name], 25):
        either = [{"Key": "Name", "Option": "Equals", "Values": [*batch, *(f"/{name}" for name in batch)]}]
        pages = scope.pages("ssm", "describe_parameters", ParameterFilters=either, MaxResults=50)
        existing = set(_items(pages, "Parameters[].Name"))
        for name in batch:
            spellings = existing & {name, f"/{name}"}
            if len(spellings) > 1:
                yield name, "two parameters have this ARN, one with a leading slash and one without"
            elif spellings:
                yield name, Target("aws_ssm_parameter", spellings.pop())


_LOOKUPS: dict[str, Callable[[Scope, list[str]], Found]] = {
    "cloudfront:distribution/*": _distributions,
    "cloudwatch:alarm:**": _alarms,
    "dynamodb:table/*": _tables,
    "ec2:network-acl/*": _ec2("network_acl", "NetworkAcl", "IsDefault"),
    "ec2:route-table/*": _ec2("route_table", "RouteTable", "Associations[?Main]"),
    "ec2:security-group/*": _ec2("security_group", "SecurityGroup", "GroupName == 'default'"),
    "ec2:subnet/*": _ec2("subnet", "Subnet", "DefaultForAz"),
    "ec2:vpc/*": _ec2("vpc", "Vpc", "IsDefault"),
    "ecs:service/*/*": _services,
    "ecs:task-definition/**": _task_definitions,
    "kms:key/*": _keys,
    "rds:cluster:*": _database_clusters,
    "rds:db:*": _database_instances,
    "secretsmanager:secret:**": _secrets,
    "ssm:parameter/**": _parameters,
}
