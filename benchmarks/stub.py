"""AWS with fixed replies, so that the server's own speed does not count."""

import contextlib
import functools
import json
import time

from rigs.aws import Call
from rigs.http import Reply, serving

ACCOUNTS = [f"{100000000000 + number}" for number in range(20)]
REGIONS = [
    *(f"us-{side}-{number}" for side in ("east", "west") for number in (1, 2)),
    *(f"{name}-{number}" for name in ("eu-west", "ap-northeast") for number in (1, 2, 3)),
    *[
        "ap-southeast-1",
        "ap-southeast-2",
        "ap-south-1",
        "ca-central-1",
        "eu-central-1",
        "eu-north-1",
        "sa-east-1",
    ],
]


def _summary(number):
    id = f"E{number:012}"
    return f"""<DistributionSummary><Id>{id}</Id><ARN>arn:aws:cloudfront::{ACCOUNTS[0]}:distribution/{id}</ARN>
<Status>Deployed</Status><LastModifiedTime>2030-01-01T00:00:00Z</LastModifiedTime><DomainName>d{number}.cloudfront.net</DomainName>
<Aliases><Quantity>1</Quantity><Items><CNAME>site-{number}.example.com</CNAME></Items></Aliases>
<Origins><Quantity>1</Quantity><Items><Origin><Id>site</Id><DomainName>site.s3.amazonaws.com</DomainName><OriginPath/>
<CustomHeaders><Quantity>0</Quantity></CustomHeaders><S3OriginConfig><OriginAccessIdentity/></S3OriginConfig></Origin></Items></Origins>
<DefaultCacheBehavior><TargetOriginId>site</TargetOriginId><ViewerProtocolPolicy>https-only</ViewerProtocolPolicy>
<AllowedMethods><Quantity>2</Quantity><Items><Method>HEAD</Method><Method>GET</Method></Items></AllowedMethods></DefaultCacheBehavior>
<CacheBehaviors><Quantity>0</Quantity></CacheBehaviors><Comment>Site {number}</Comment><PriceClass>PriceClass_All</PriceClass>
<Enabled>true</Enabled><WebACLId/><HttpVersion>http2</HttpVersion><Staging>false</Staging></DistributionSummary>"""


@functools.cache
def _distributions(start, count):
    end = min(start + 100, count)
    more = (
        f"<IsTruncated>true</IsTruncated><NextMarker>{end}</NextMarker>"
        if end < count
        else "<IsTruncated>false</IsTruncated>"
    )
    return f"<DistributionList>{more}<Items>{''.join(map(_summary, range(start, end)))}</Items></DistributionList>"


def _answer(call, distributions):
    def result(content):
        return f"<{call.operation}Response><{call.operation}Result>{content}</{call.operation}Result></{call.operation}Response>"

    match call.operation:
        case "GetCallerIdentity":
            return result(f"<Account>{ACCOUNTS[0]}</Account><Arn>arn:aws:iam::{ACCOUNTS[0]}:user/bench</Arn>")
        case "ListAccounts":
            return json.dumps({"Accounts": [{"Id": id, "State": "ACTIVE"} for id in ACCOUNTS]})
        case "AssumeRole":  # the access key names the account in later calls
            keys = f"<AccessKeyId>KEY{call.parameters['RoleArn'].split(':')[4]}</AccessKeyId>"
            return result(
                f"<Credentials>{keys}<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken></Credentials>"
            )
        case "DescribeRegions":
            items = "".join(f"<item><regionName>{region}</regionName></item>" for region in REGIONS)
            return f"<DescribeRegionsResponse><regionInfo>{items}</regionInfo></DescribeRegionsResponse>"
        case "ListTopics":
            account = call.access_key[3:] if call.access_key.startswith("KEY") else ACCOUNTS[0]
            return result(
                f"<Topics><member><TopicArn>arn:aws:sns:{call.region}:{account}:alerts</TopicArn></member></Topics>"
            )
    return _distributions(int(call.parameters.get("Marker", 0)), distributions)


@contextlib.contextmanager
def stub(distributions=0, latency=0.0):
    """Yields its URL."""

    def respond(request):
        time.sleep(latency)
        return Reply(200, _answer(Call.of(request), distributions).encode())

    with serving(respond) as url:
        yield url
