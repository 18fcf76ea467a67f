"""What someone would write by hand. It skips the STS call that tfext makes, so it does a little less."""

import json
import sys

import boto3
from pydantic import BaseModel


class Query(BaseModel):
    enabled: bool | None = None


class Distribution(BaseModel):
    id: str
    arn: str
    domain_name: str
    aliases: list[str]
    enabled: bool


def main():
    query, found = Query.model_validate(json.load(sys.stdin)), {}
    for page in boto3.client("cloudfront").get_paginator("list_distributions").paginate():
        for item in page["DistributionList"].get("Items", []):
            if query.enabled in (None, item["Enabled"]):
                aliases = item["Aliases"].get("Items", [])
                record = Distribution(
                    id=item["Id"],
                    arn=item["ARN"],
                    domain_name=item["DomainName"],
                    aliases=aliases,
                    enabled=item["Enabled"],
                )
                found[record.id] = record.model_dump_json()
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
