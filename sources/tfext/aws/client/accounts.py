"""Which accounts a query reaches, and the credentials for each."""

from dataclasses import dataclass, field
from typing import Any

from tfext.aws.client.failures import explained
from tfext.aws.client.session import Credentials, Session
from tfext.aws.options import AwsOptions
from tfext.aws.paging.pages import all_pages
from tfext.errors import SourceError, join_names
from tfext.listing.parallel import in_parallel
from tfext.redaction import keep_secret


@dataclass(frozen=True)
class Account:
    id: str
    partition: str
    credentials: Credentials = field(default_factory=dict, repr=False)  # empty for the starting ones


def find_accounts(session: Session, query: AwsOptions, region: str) -> list[Account]:
    with explained(session, "the starting credentials"):
        session.fetch_credentials()
        sts = session.client("sts", region, {})
        identity = None if query.role_arns else sts.get_caller_identity()
    if identity is None:
        own, roles = [], _one_for_each_account(query.role_arns or [])
    else:
        caller = Account(identity["Account"], identity["Arn"].split(":")[1])
        ids = _organization(session, query, caller, region) if query.organization_role else [caller.id]
        own = [caller] if caller.id in ids else []
        roles = [
            f"arn:{caller.partition}:iam::{id}:role/{query.organization_role}"
            for id in ids
            if id != caller.id
        ]
    _check_allowed(query, [*(account.id for account in own), *(role.split(":")[4] for role in roles)])
    assumed = in_parallel(
        lambda role: _assume(session, sts, role, query), roles, query.concurrency, session.cancelled
    )
    return [*own, *assumed]


def _one_for_each_account(role_arns: list[str]) -> list[str]:
    roles = list(dict.fromkeys(role_arns))
    ids = [role.split(":")[4] for role in roles]
    if repeated := sorted({account_id for account_id in ids if ids.count(account_id) > 1}):
        raise SourceError(
            f"role_arns has several roles in account {join_names(repeated)}. Keep one for each."
        )
    return roles


def _organization(session: Session, query: AwsOptions, caller: Account, region: str) -> list[str]:
    place = f"account {caller.id}, which must manage the organization or be a delegated administrator"
    with explained(session, place):
        client = session.helper_client("organizations", region, {})
        states = {
            # Status is on its way out, and does not know every state.
            account["Id"]: account.get("State") or account["Status"]
            for page in all_pages(session.core, client, "list_accounts", {}, place)
            for account in page.get("Accounts", [])
        }
    if caller.id not in states:
        raise SourceError(
            f"ListAccounts left out account {caller.id} itself, so its list is not whole. Run again."
        )
    ids = sorted({id for id, state in states.items() if state == "ACTIVE"} - set(query.exclude_account_ids))
    if not ids:
        raise SourceError("exclude_account_ids leaves no active account to read. Take one out of it.")
    return ids


def _assume(session: Session, sts: Any, role_arn: str, query: AwsOptions) -> Account:
    _, partition, _, _, account_id, role = role_arn.split(":", 5)
    external = {"ExternalId": query.external_id} if query.external_id else {}
    with explained(session, f"account {account_id} ({role})"):
        keys = sts.assume_role(RoleArn=role_arn, RoleSessionName="tfext", **external)["Credentials"]
    credentials = {
        "aws_access_key_id": keys["AccessKeyId"],
        "aws_secret_access_key": keys["SecretAccessKey"],
        "aws_session_token": keys["SessionToken"],
    }
    keep_secret(*credentials.values())
    return Account(account_id, partition, {**credentials, "aws_account_id": account_id})


def _check_allowed(query: AwsOptions, account_ids: list[str]) -> None:
    if query.allowed_account_ids and (others := sorted(set(account_ids) - set(query.allowed_account_ids))):
        raise SourceError(
            f"This would read account {join_names(others)}, which is not in allowed_account_ids.\n"
            "Check which credentials this runner has, or add the account."
        )
