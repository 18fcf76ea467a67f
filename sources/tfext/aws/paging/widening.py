"""Asks for the live things that an operation hides by default."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import Any, NamedTuple


class Ask(Enum):
    DEFAULT = "a request without the parameter"
    ALL = "one request with every value in the model"
    EACH = "a request for each value in the model"


class Widening(NamedTuple):
    parameter: str  # dotted where it is inside a structure
    asks: tuple[Any, ...]  # each is an Ask, or the value for one request
    unless: tuple[str, ...] = ()  # parameters that it cannot be combined with, or that lift the default


_ALL, _EACH, _TRUE = (Ask.ALL,), (Ask.EACH,), (True,)

# A * stands for each operation of the service that has the parameter.
WIDENINGS: dict[str, list[Widening]] = {
    "acm:ListCertificates": [
        Widening("Includes.keyTypes", _ALL),
        Widening("CertificateKeyPairOrigins", _ALL),
        Widening("RootHierarchyTypes", (Ask.DEFAULT, Ask.ALL)),  # its values select only the hidden kind
    ],
    "apprunner:ListAutoScalingConfigurations": [Widening("LatestOnly", (False,))],
    "apprunner:ListObservabilityConfigurations": [Widening("LatestOnly", (False,))],
    "appstream:DescribeSessions": [Widening("AuthenticationType", _EACH, ("UserId",))],
    # The model has the statuses in the order of a job's life, so a job that moves on is still found.
    "batch:ListJobs": [Widening("jobStatus", _EACH, ("filters",))],
    "batch:ListServiceJobs": [Widening("jobStatus", _EACH, ("filters",))],
    "chime-sdk-messaging:ListChannelMemberships": [Widening("Type", _EACH)],
    "cloudformation:ListResourceScans": [Widening("ScanTypeFilter", _EACH)],
    "cloudformation:ListTypes": [
        Widening("ProvisioningType", (Ask.DEFAULT, "IMMUTABLE", "NON_PROVISIONABLE"))
    ],
    "cloudwatch:DescribeAlarmHistory": [Widening("AlarmTypes", _ALL)],
    "cloudwatch:DescribeAlarms": [
        Widening("AlarmTypes", _ALL, ("ChildrenOfAlarmName", "ParentsOfAlarmName"))
    ],
    "cloudwatch:DescribeAnomalyDetectors": [Widening("AnomalyDetectorTypes", _ALL, ("AnomalyDetectorIds",))],
    "customer-profiles:ListAccountIntegrations": [Widening("IncludeHidden", _TRUE)],
    "customer-profiles:ListIntegrations": [Widening("IncludeHidden", _TRUE)],
    "dynamodb:ListBackups": [Widening("BackupType", ("ALL", "AWS_BACKUP"))],  # ALL leaves out AWS Backup's
    "ec2:*": [Widening("IncludeManagedResources", _TRUE)],
    "ec2:DescribeInstanceStatus": [Widening("IncludeAllInstances", _TRUE)],
    "eks:ListClusters": [Widening("include", (["all"],))],
    "glue:GetCatalogs": [Widening("Recursive", _TRUE), Widening("IncludeRoot", _TRUE, ("ParentCatalogId",))],
    "greengrassv2:ListInstalledComponents": [Widening("topologyFilter", ("ALL",))],
    "iotsitewise:ListAssetModelProperties": [Widening("filter", ("ALL",))],
    "iotsitewise:ListAssetProperties": [Widening("filter", ("ALL",))],
    "lightsail:GetKeyPairs": [Widening("includeDefaultKeyPair", _TRUE)],
    "logs:DescribeFieldIndexes": [Widening("indexCategories", _ALL)],
    "logs:DescribeResourcePolicies": [Widening("policyScope", _EACH, ("resourceArn",))],
    "mturk:ListReviewableHITs": [Widening("Status", _EACH)],
    "neptunedata:ListGremlinQueries": [Widening("includeWaiting", _TRUE)],
    "neptunedata:ListOpenCypherQueries": [Widening("includeWaiting", _TRUE)],
    "redshift-data:ListStatements": [Widening("Status", ("ALL",))],
    "rekognition:DescribeProjects": [Widening("Features", _ALL)],
    "resiliencehubv2:ListResources": [Widening("billable", (False,))],
    "route53resolver:ListFirewallRuleDomains": [Widening("QueryOptions.DomainStatus", _EACH)],
    "s3control:ListAccessPoints": [Widening("DataSourceType", ("ALL",), ("Bucket",))],
    "sagemaker:ListClusterNodes": [Widening("IncludeNodeLogicalIds", _TRUE)],
    "sagemaker:ListModelPackages": [Widening("ModelPackageType", ("Both",), ("ModelPackageGroupName",))],
    "sagemaker:ListPipelines": [Widening("ManagedBy", _EACH)],
    "servicecatalog:ListAcceptedPortfolioShares": [Widening("PortfolioShareType", _EACH)],
    "vpc-lattice:ListServiceNetworkResourceAssociations": [Widening("includeChildren", _TRUE)],
    "waf-regional:ListResourcesForWebACL": [Widening("ResourceType", _EACH)],
    "wafv2:ListLoggingConfigurations": [Widening("LogScope", _EACH)],
    "wafv2:ListResourcesForWebACL": [Widening("ResourceType", _EACH)],
}
# What tells items apart where they can change between two requests. Other items are compared whole.
IDENTIFIERS = {
    "acm:ListCertificates": "CertificateArn",
    "batch:ListJobs": "jobId",
    "batch:ListServiceJobs": "jobId",
    "dynamodb:ListBackups": "BackupArn",
    "mturk:ListReviewableHITs": "HITId",
}


def widenings_for(operation: Any, parameters: dict[str, Any]) -> list[Widening]:
    """The rules for parameters that this botocore knows and that `parameters` leaves open."""
    service = operation.service_model.service_name
    return [
        rule
        for rule in WIDENINGS.get(f"{service}:*", []) + WIDENINGS.get(f"{service}:{operation.name}", [])
        if is_left_to_default(operation, parameters, rule.parameter)
        and not any(parameters.get(name) for name in rule.unless)
    ]


def widened_requests(operation: Any, parameters: dict[str, Any]) -> list[dict[str, Any]]:
    """The requests that together list everything that `parameters` does not rule out."""
    requests = [parameters]
    for rule in widenings_for(operation, parameters):
        values = _values(rule.asks, shape_at(operation.input_shape, rule.parameter))
        requests = [_with(request, rule.parameter, value) for request in requests for value in values]
    return requests


def widened_pages(
    operation: Any, parameters: dict[str, Any], pages: Callable[..., Iterable[dict[str, Any]]]
) -> Iterator[dict[str, Any]]:
    """The pages of each widened request, less the items that an earlier request gave."""
    requests = widened_requests(operation, parameters)
    if len(requests) == 1:
        yield from pages(**requests[0])
        return
    identifier = IDENTIFIERS.get(f"{operation.service_model.service_name}:{operation.name}")

    def identity(item: Any) -> str:
        return repr(item.get(identifier, item) if isinstance(item, dict) else item)

    earlier: set[str] = set()
    for request in requests:
        given: set[str] = set()
        for page in pages(**request):
            lists = {name: items for name, items in page.items() if isinstance(items, list)}
            given.update(identity(item) for items in lists.values() for item in items)
            yield page | {
                name: [item for item in items if identity(item) not in earlier]
                for name, items in lists.items()
            }
        earlier |= given


def shape_at(shape: Any, path: str) -> Any:
    """The shape of a dotted member, or None if this botocore's model lacks it."""
    for name in path.split("."):
        shape = getattr(shape, "members", {}).get(name)
    return shape


def is_left_to_default(operation: Any, parameters: dict[str, Any], path: str) -> bool:
    if (shape := shape_at(operation.input_shape, path)) is None:
        return False
    value: Any = parameters
    for name in path.split("."):
        value = (value or {}).get(name)
    return value is None or (value == [] and bool(_choices(shape)))  # AWS reads no choices as its default


def _choices(shape: Any) -> list[str]:
    return list(getattr(getattr(shape, "member", shape), "enum", []))


def _values(asks: tuple[Any, ...], shape: Any) -> list[Any]:
    choices = _choices(shape)
    values: list[Any] = []
    for ask in asks:
        if ask is Ask.EACH:
            values += choices
        elif ask is Ask.ALL:
            # A model can gain values faster than the list's own limit grows.
            most = shape.metadata.get("max") or len(choices) or 1
            values += [choices[start : start + most] for start in range(0, len(choices), most)]
        elif ask is Ask.DEFAULT or not choices or ask in choices:
            values.append(ask)
    return values or [Ask.DEFAULT]


def _with(request: dict[str, Any], path: str, value: Any) -> dict[str, Any]:
    if value is Ask.DEFAULT:
        return request
    name, _, rest = path.partition(".")
    return request | {name: _with(request.get(name, {}), rest, value) if rest else value}
