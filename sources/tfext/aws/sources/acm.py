from collections.abc import Iterator
from typing import Annotated, Any, Literal

from tfext import Struct, source
from tfext.aws import AwsOptions, Scope, any_matches, fan_out, has_tags

Status = Literal[
    "PENDING_VALIDATION", "ISSUED", "INACTIVE", "EXPIRED", "VALIDATION_TIMED_OUT", "REVOKED", "FAILED"
]
KeyType = Literal[
    "RSA_1024", "RSA_2048", "RSA_3072", "RSA_4096", "EC_prime256v1", "EC_secp384r1", "EC_secp521r1"
]
_SUMMARISED = {"SubjectAlternativeNameSummaries", "Status", "Type", "KeyAlgorithm"}  # all optional


class Options(AwsOptions):
    domain: Annotated[str | None, "A glob that the domain or an alternative name matches."] = None
    statuses: Annotated[list[Status], "Only certificates with one of these statuses."] = []
    types: Annotated[list[Literal["AMAZON_ISSUED", "IMPORTED", "PRIVATE"]], "Only these types."] = []
    key_types: Annotated[list[KeyType], "Only these key types."] = []
    tags: Annotated[dict[str, str], "Tags that must all match. Costs a call per certificate."] = {}


class Certificate(Struct):
    arn: str
    account_id: str
    region: str
    domain_name: str
    subject_alternative_names: list[str]
    status: str
    type: str
    key_type: str


@source(
    key="arn", permissions=["acm:ListCertificates", "acm:DescribeCertificate", "acm:ListTagsForCertificate"]
)
def aws_acm_certificates(query: Options) -> Iterator[Certificate]:
    """Every ACM certificate, of every key type and origin."""

    def read(scope: Scope) -> Iterator[Certificate]:
        summaries = {
            summary["CertificateArn"]: summary
            for page in scope.widened_pages("acm", "list_certificates")
            for summary in page.get("CertificateSummaryList", [])
        }
        certificates = (_record(summary, scope) for summary in summaries.values())
        return (certificate for certificate in certificates if _matches(certificate, query, scope))

    return fan_out(query, read)


def _record(summary: dict[str, Any], scope: Scope) -> Certificate:
    arn, names = summary["CertificateArn"], summary.get("SubjectAlternativeNameSummaries", [])
    if summary.get("HasAdditionalSubjectAlternativeNames") or not summary.keys() >= _SUMMARISED:
        summary = scope.client("acm").describe_certificate(CertificateArn=arn)["Certificate"]
        names = summary.get("SubjectAlternativeNames", [])
    return Certificate(
        arn=arn,
        account_id=scope.account_id,
        region=scope.region,
        domain_name=summary.get("DomainName", ""),
        subject_alternative_names=sorted(set(names)),
        status=summary["Status"],
        type=summary["Type"],
        key_type=summary.get("KeyAlgorithm", "").replace("-", "_"),  # replies say RSA-2048 for RSA_2048
    )


def _matches(certificate: Certificate, query: Options, scope: Scope) -> bool:
    names = [certificate.domain_name, *certificate.subject_alternative_names]
    return (
        any_matches(query.domain, names, any_case=True)
        and (not query.statuses or certificate.status in query.statuses)
        and (not query.types or certificate.type in query.types)
        and (not query.key_types or certificate.key_type in query.key_types)
        and has_tags(
            query.tags,
            lambda: (
                scope.client("acm").list_tags_for_certificate(CertificateArn=certificate.arn).get("Tags", [])
            ),
        )
    )
