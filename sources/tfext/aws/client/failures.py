"""botocore's exceptions as messages that name the account, the operation and the fix."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from botocore import exceptions
from botocore.parsers import ResponseParserError

from tfext.aws.client.session import Session
from tfext.errors import SourceError, excerpt

_DENIED = re.compile(r"AccessDenied|Unauthorized|AuthorizationError|Forbidden|NotAuthorized")
_EXPIRED = re.compile(r"ExpiredToken|RequestExpired|TokenRefreshRequired")
_REJECTED = re.compile(
    r"InvalidClientTokenId|UnrecognizedClient|SignatureDoesNotMatch|InvalidSignature|AuthFailure"
)
_THROTTLED = re.compile(r"Throttl|TooManyRequests|RequestLimitExceeded|SlowDown|429")
_IAM_PREFIXES = {"monitoring": "cloudwatch", "tagging": "tag"}
_IAM_ACTIONS = {
    "s3:GetBucketAccelerateConfiguration": "s3:GetAccelerateConfiguration",
    "s3:GetBucketCors": "s3:GetBucketCORS",
    "s3:GetBucketEncryption": "s3:GetEncryptionConfiguration",
    "s3:GetBucketLifecycleConfiguration": "s3:GetLifecycleConfiguration",
    "s3:GetBucketNotificationConfiguration": "s3:GetBucketNotification",
    "s3:GetBucketReplication": "s3:GetReplicationConfiguration",
    "s3:GetObjectLockConfiguration": "s3:GetBucketObjectLockConfiguration",
    "s3:GetPublicAccessBlock": "s3:GetBucketPublicAccessBlock",
    "s3:ListBuckets": "s3:ListAllMyBuckets",
    "s3:ListObjects": "s3:ListBucket",
    "s3:ListObjectsV2": "s3:ListBucket",
    "s3:ListObjectVersions": "s3:ListBucketVersions",
}
_NO_CREDENTIALS = (
    "No AWS credentials were found. An external program does not see the provider block's settings.\n"
    "Set AWS_PROFILE, access keys or a web identity in the environment, "
    "or profile or shared_config_file in the query."
)
_RENEW = "The AWS credentials have expired. Renew them (for SSO: aws sso login) and run again."


@contextlib.contextmanager
def explained(session: Session, place: str) -> Iterator[None]:
    """`place` reads as in "account 123456789012, us-east-1"."""
    session.last_call.operation, session.last_call.place = None, place
    try:
        yield
    except exceptions.UnknownServiceError:
        raise  # the protocol names the build flag
    except (exceptions.ClientError, exceptions.BotoCoreError, ResponseParserError) as error:
        raise SourceError(_explain(error, session.last_call.operation, place)) from error


@contextlib.contextmanager
def explained_configuration() -> Iterator[None]:
    try:
        yield
    except exceptions.BotoCoreError as error:
        raise SourceError(f"Cannot use the AWS configuration: {error}") from error


def iam_action(operation: Any) -> str:
    service = operation.service_model
    if service.signing_name == "apigateway":
        return f"apigateway:{operation.http['method']}"
    action = f"{_IAM_PREFIXES.get(service.signing_name, service.signing_name)}:{operation.name}"
    return _IAM_ACTIONS.get(action, action)


def _explain(error: Exception, operation: Any, place: str) -> str:
    if isinstance(error, exceptions.NoCredentialsError):
        return _NO_CREDENTIALS
    if isinstance(error, exceptions.SSOError | exceptions.TokenRetrievalError):
        return f"{_RENEW}\n{error}"
    if isinstance(error, exceptions.CredentialRetrievalError):
        # Its text is whatever the credential process wrote.
        return f"The AWS credential source {error.kwargs['provider']} failed. Run it by hand to see why."
    if isinstance(error, exceptions.MissingDependencyException):
        return "These AWS credentials need the awscrt package. Build the archive with --with awscrt."
    name = getattr(error, "operation_name", None) or getattr(operation, "name", None)
    failed = f"{name or 'Setting up AWS'} failed for {place}"
    if isinstance(error, exceptions.ClientError):
        return _explain_reply(error, operation if getattr(operation, "name", None) == name else None, failed)
    if isinstance(error, ResponseParserError):
        reason = str(error).partition(", invalid XML")[0]  # the rest is the body
        return f"{failed}: {excerpt(reason, 200)}.\nRun again, and check any proxy or AWS_ENDPOINT_URL."
    if isinstance(error, exceptions.SSLError):
        return f"{failed}: {error}\nBehind a corporate CA, set AWS_CA_BUNDLE to its certificate file."
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
        return f"{failed}: {error}\nCheck this runner's network, its proxy settings and the region."
    return f"{failed}: {error}"


def _explain_reply(error: exceptions.ClientError, operation: Any, failed: str) -> str:
    details = error.response.get("Error", {})
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    if not (code := str(details.get("Code") or "")):
        return (
            f"{failed}: the reply has status {status} and no error code of AWS. {excerpt(details.get('Message') or '', 400)}\n"
            "Run again, and check any proxy or AWS_ENDPOINT_URL."
        )
    said = f"{failed}: {code}: {excerpt(details.get('Message', ''), 400)}"
    if _EXPIRED.search(code):
        return f"{_RENEW}\n{said}"
    if _REJECTED.search(code):
        return f"{said}\nAWS does not accept these credentials. Check them, and that the region is enabled."
    if _DENIED.search(code) or status == 403:
        action = iam_action(operation) if operation else error.operation_name
        trust = ", and check the role's trust policy" if "AssumeRole" in action else ""
        return f"{said}\nAllow the IAM action {action}{trust}."
    if _THROTTLED.search(code):
        return f"{said}\nAWS kept throttling until the deadline. Raise timeout_seconds or lower concurrency."
    return said
