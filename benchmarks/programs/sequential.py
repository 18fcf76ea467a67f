"""Every topic of an organization, one account and region after another, on one session."""

import json

import boto3

sts, found = boto3.client("sts"), {}
own = sts.get_caller_identity()["Account"]
for account in boto3.client("organizations").list_accounts()["Accounts"]:
    keys = {}
    if account["Id"] != own:
        given = sts.assume_role(RoleArn=f"arn:aws:iam::{account['Id']}:role/reader", RoleSessionName="bench")[
            "Credentials"
        ]
        keys = {
            "aws_access_key_id": given["AccessKeyId"],
            "aws_secret_access_key": given["SecretAccessKey"],
            "aws_session_token": given["SessionToken"],
        }
    for region in boto3.client("ec2", **keys).describe_regions()["Regions"]:
        for page in boto3.client("sns", region["RegionName"], **keys).get_paginator("list_topics").paginate():
            found |= {topic["TopicArn"]: topic["TopicArn"] for topic in page["Topics"]}
print(json.dumps(found))
