"""Which accounts a query reaches, and the credentials for each."""

from dataclasses import dataclass, field

from tfext.aws.failures import explained
from tfext.aws.parallel import in_parallel
from tfext.aws.query import AwsQuery
from tfext.aws.session import Credentials, Session
from tfext.errors import SourceError, keep_secret, listing


@dataclass(frozen=True)
class Account:
    id: str
    partition: str
    credentials: Credentials = field(default_factory=dict, repr=False)  # empty for the starting ones


def find_accounts(session: Session, query: AwsQuery, region: str) -> list[Account]:
    with explained(session, "the starting credentials"):
        try:
            session.hide_credentials()
        except OSError as error:
            raise SourceError(f"Cannot read the AWS web identity token or credentials: {error}") from None
        sts = session.client("sts", region, {})
        caller = None if query.role_arns else sts.get_caller_identity()
    if caller:
        _check_allowed(query, [caller["Account"]])
        return [Account(caller["Account"], caller["Arn"].split(":")[1])]

    def assume(role_arn: str) -> Account:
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

    roles = list(dict.fromkeys(query.role_arns or []))
    ids = [role.split(":")[4] for role in roles]
    if repeated := sorted({account_id for account_id in ids if ids.count(account_id) > 1}):
        raise SourceError(f"role_arns has several roles in account {listing(repeated)}. Keep one for each.")
    _check_allowed(query, ids)
    return list(in_parallel(assume, roles, query.concurrency, session.cancelled))


def _check_allowed(query: AwsQuery, account_ids: list[str]) -> None:
    if query.allowed_account_ids and (others := sorted(set(account_ids) - set(query.allowed_account_ids))):
        raise SourceError(
            f"This would read account {listing(others)}, which is not in allowed_account_ids.\n"
            "Check which credentials this runner has, or add the account."
        )
