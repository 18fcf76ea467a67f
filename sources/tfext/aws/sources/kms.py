from collections.abc import Iterator
from typing import Annotated, Any, Literal

from tfext import Struct, source
from tfext.aws import AwsOptions, Scope, any_matches, fan_out, has_tags

Usage = Literal[
    "ENCRYPT_DECRYPT", "SIGN_VERIFY", "GENERATE_VERIFY_MAC", "KEY_AGREEMENT", "ENCAPSULATE_DECAPSULATE"
]


class Options(AwsOptions):
    key_manager: Annotated[Literal["CUSTOMER", "AWS", "ALL"], "Whose keys to list."] = "CUSTOMER"
    include_pending_deletion: Annotated[bool, "Also list keys that wait to be deleted."] = False
    enabled: Annotated[bool | None, "Only enabled keys, or only the others."] = None
    alias: Annotated[str | None, "A glob that one of the aliases matches, like alias/app-*."] = None
    key_usages: Annotated[list[Usage], "Only keys with one of these uses."] = []
    tags: Annotated[dict[str, str], "Tags that must all match. Costs a call per key."] = {}
    exclude_key_ids: Annotated[
        list[str], "Keys to leave out unread, as when their policy denies DescribeKey."
    ] = []


class Key(Struct):
    arn: str
    id: str
    account_id: str
    region: str
    aliases: list[str]
    description: str
    enabled: bool
    state: str
    key_manager: str
    key_spec: str
    key_usage: str
    origin: str
    multi_region: bool


@source(key="arn", permissions=["kms:ListKeys", "kms:ListAliases", "kms:DescribeKey", "kms:ListResourceTags"])
def aws_kms_keys(query: Options) -> Iterator[Key]:
    """Every KMS key: by default, customer keys that are not pending deletion."""

    def read(scope: Scope) -> Iterator[Key]:
        arns = [
            entry["KeyArn"]
            for page in scope.pages("kms", "list_keys", Limit=1000)
            for entry in page.get("Keys", [])
            if not {entry["KeyId"], entry["KeyArn"]} & {*query.exclude_key_ids}
        ]
        aliases = _aliases(scope) if arns else {}
        for arn in arns:
            key = _record(scope.client("kms").describe_key(KeyId=arn)["KeyMetadata"], aliases, scope)
            if _matches(key, query, scope):
                yield key

    return fan_out(query, read)


def _aliases(scope: Scope) -> dict[str, list[str]]:
    by_key: dict[str, list[str]] = {}
    for page in scope.pages("kms", "list_aliases", Limit=100):
        for alias in page.get("Aliases", []):
            by_key.setdefault(alias.get("TargetKeyId", ""), []).append(alias["AliasName"])
    return by_key


def _record(metadata: dict[str, Any], aliases: dict[str, list[str]], scope: Scope) -> Key:
    return Key(
        arn=metadata["Arn"],
        id=metadata["KeyId"],
        account_id=scope.account_id,
        region=scope.region,
        aliases=sorted(aliases.get(metadata["KeyId"], [])),
        description=metadata.get("Description", ""),
        enabled=metadata["Enabled"],
        state=metadata["KeyState"],
        key_manager=metadata["KeyManager"],
        key_spec=metadata["KeySpec"],
        key_usage=metadata.get("KeyUsage", "ENCRYPT_DECRYPT"),
        origin=metadata["Origin"],
        multi_region=metadata.get("MultiRegion", False),
    )


def _matches(key: Key, query: Options, scope: Scope) -> bool:
    def tags() -> list[dict[str, str]]:
        if key.key_manager == "AWS":  # these have no tags, and their policies deny the call
            return []
        return [
            tag
            for page in scope.pages("kms", "list_resource_tags", KeyId=key.id)
            for tag in page.get("Tags", [])
        ]

    return (
        query.key_manager in ("ALL", key.key_manager)
        and (query.include_pending_deletion or not key.state.endswith("Deletion"))
        and query.enabled in (None, key.enabled)
        and any_matches(query.alias, key.aliases)
        and (not query.key_usages or key.key_usage in query.key_usages)
        and has_tags(query.tags, tags, prefix="Tag")
    )
