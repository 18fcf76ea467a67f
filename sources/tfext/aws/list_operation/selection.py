"""Takes keys and values from pages."""

import re
from typing import Any

import jmespath

from tfext.aws.list_operation import secrets
from tfext.aws.list_operation.options import ListOptions
from tfext.aws.list_operation.output_types import (
    Kind,
    Place,
    element_of,
    kind_of,
    members_of,
    secrets_in,
    type_of,
)
from tfext.errors import SourceError, join_names, suggest
from tfext.listing.picking import Picker, not_a_list
from tfext.redaction import keep_secret

# Operations that take many IDs succeed, and report in such a field those that they did not read.
_LEFT_OUT = re.compile(
    r"(?i)(unprocessed|failed|missing|invalid|skipped|unsuccessful)\w*|\w*(failures|errors|error(details|entries)|notfound\w*)"
)
_COLLECTIONS = ("structure", "list", "map")
# A list, and the switch without which AWS leaves it empty.
FILLED_ONLY_WITH = {
    "clouddirectory:ListObjectParents": ("ParentLinks", "IncludeAllLinksToEachParent"),
    "codeguruprofiler:ListProfilingGroups": ("profilingGroups", "includeDescription"),
    "elasticache:DescribeCacheClusters": ("CacheClusters[].CacheNodes", "ShowCacheNodeInfo"),
    "elasticache:DescribeGlobalReplicationGroups": ("GlobalReplicationGroups[].Members", "ShowMemberInfo"),
    "elasticache:DescribeSnapshots": ("Snapshots[].NodeSnapshots", "ShowNodeGroupConfig"),
    "elasticache:DescribeUpdateActions": (
        "UpdateActions[].NodeGroupUpdateStatus",
        "ShowNodeLevelUpdateStatus",
    ),
    "memorydb:DescribeClusters": ("Clusters[].Shards", "ShowShardDetails"),
    "memorydb:DescribeMultiRegionClusters": ("MultiRegionClusters[].Clusters", "ShowClusterDetails"),
    "memorydb:DescribeSnapshots": ("Snapshots[].ClusterConfiguration.Shards", "ShowDetail"),
}
# A list within a description, and the flag that says that it is cut short. The rest is still right.
FLAGGED_LISTS = {
    "fms:GetComplianceDetail": ("Violators", "PolicyComplianceDetail.EvaluationLimitExceeded"),
    "ssm:GetAutomationExecution": ("StepExecutions", "AutomationExecution.StepExecutionsTruncated"),
}


class Selection:
    def __init__(self, operation: Any, query: ListOptions) -> None:
        if operation.output_shape is None:
            raise SourceError(f"{operation.name} returns nothing. Choose another operation.")
        self._operation, self._allow_sensitive = operation, query.allow_sensitive
        items = query.items or _only_list(operation)
        self._name = f"{operation.service_model.service_name}:{operation.name}"
        self._items_text, self._all_text = items, f"{items} {query.key_field} {query.value_field}"
        self._picker = Picker(query, items, Place)
        listed = kind_of(self._picker.items, operation.output_shape)
        if type_of(listed) not in (None, "list"):
            raise not_a_list()
        key, value = (
            kind_of(picked, element_of(listed)) for picked in (self._picker.key, self._picker.value)
        )
        self._check_key(key)
        in_key = secrets_in([key])
        if not query.allow_sensitive and (names := in_key | secrets_in([value])):
            raise secrets.refusal(names)
        self._key_is_secret = bool(in_key)
        members = operation.output_shape.members
        self._left_out = [
            name
            for name in members
            if _LEFT_OUT.fullmatch(name) and name not in items and members[name].type_name in ("list", "map")
        ]

    def _check_key(self, gives: Kind) -> None:
        if type_of(gives) in _COLLECTIONS:
            members = members_of(gives) if type_of(gives) == "structure" else {}
            plain = [name for name, member in members.items() if type_of(member) == "string"]
            raise SourceError(
                'Query field "key_field" must pick text or a number from each item, as JMESPath. '
                + (suggest("", plain) if plain else "")
            )

    def switches(self, parameters: dict[str, Any]) -> dict[str, bool]:
        """The parameters to add so that AWS fills a list that the query reads."""
        path, switch = FILLED_ONLY_WITH.get(self._name, ("", ""))
        field = path.rpartition(".")[2]
        if (
            not field
            or not re.search(rf"\b{field}\b", self._all_text)
            or switch not in self._operation.input_shape.members
        ):
            return {}
        if parameters.get(switch) is False:
            raise SourceError(
                f"{self._operation.name} leaves {field} empty when {switch} is false.\n"
                'Leave that parameter out, or set "items" to another field.'
            )
        return {switch: True}

    def unread_lists(self, page: dict[str, Any]) -> set[str]:
        """The lists of a page that hold something and that `items` passes over."""
        if "*" in self._items_text.replace("[*]", ""):
            return set()
        filled = (name for name, found in page.items() if found and isinstance(found, list))
        return {name for name in filled if name not in self._items_text}

    def pairs(self, page: dict[str, Any], place: Place) -> list[tuple[Any, Any]]:
        field, flag = FLAGGED_LISTS.get(self._name, ("", ""))
        if field and re.search(rf"\b{field}\b", self._all_text) and jmespath.search(flag, page):
            raise SourceError(
                f"{self._operation.name} was cut short for {place}: "
                f"its {flag} is true.\nRead {field} with an operation that pages, or select other fields."
            )
        if left_out := [name for name in self._left_out if page.get(name)]:
            raise SourceError(
                f"{self._operation.name} reported {left_out[0]} for {place}, "
                f'so its list is not whole.\nCheck the parameters. items = "{left_out[0]}" shows what it left out.'
            )
        page = secrets.as_json({name: value for name, value in page.items() if name != "ResponseMetadata"})
        pairs = self._select(page, place)
        if self._key_is_secret:
            keep_secret(*(str(key) for key, _ in pairs))  # errors name keys
        # However an expression reaches a secret, the outcome differs without it.
        hidden: set[str] = set()
        without = (
            page if self._allow_sensitive else secrets.masked(page, self._operation.output_shape, hidden)
        )
        try:
            if not hidden or self._select(without, place) == pairs:
                return pairs
        except SourceError:
            pass
        raise secrets.refusal(hidden)

    def _select(self, page: dict[str, Any], place: Place) -> list[tuple[Any, Any]]:
        items = self._picker.items_in(page, place) or []  # AWS leaves an empty list out
        return list(self._picker.pairs(items, place, str(place)))


def _only_list(operation: Any) -> str:
    def lists(shape: Any) -> list[str]:
        every = [name for name, member in shape.members.items() if member.type_name == "list"]
        return [name for name in every if not _LEFT_OUT.fullmatch(name)] or every

    wrappers = {
        name: member
        for name, member in operation.output_shape.members.items()
        if member.type_name == "structure"
    }
    found = lists(operation.output_shape) or [
        f"{name}.{inner}" for name, shape in wrappers.items() for inner in lists(shape)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise SourceError(
            f'{operation.name} returns several lists. Set "items" to one of: {join_names(found, 16)}.\n'
            f'To join lists, write items = "[{", ".join(found[:16])}][]".'
        )
    raise SourceError(f'{operation.name} returns no list. Set "items" to JMESPath that makes one, like [@].')
