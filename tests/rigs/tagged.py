"""A tagging API that pages as AWS does, and lists the kinds that moto's leaves out."""

import json

from rigs.aws import ACCOUNT
from rigs.http import Reply


def arn(path, region="us-east-1", account=ACCOUNT):
    service, _, resource = path.partition(":")
    return f"arn:aws:{service}:{region}:{account}:{resource}"


def list_as_tagged(aws, resources, when=lambda call: True):
    """`resources` is ARNs, or a map of ARNs to tags. It is read at each call, and filters are ignored."""

    def page(call):
        tagged = resources if isinstance(resources, dict) else {key: {"stack": "shop"} for key in resources}
        items = [
            {"ResourceARN": key, "Tags": [{"Key": name, "Value": value} for name, value in tags.items()]}
            for key, tags in tagged.items()
        ]
        start = int(call.parameters.get("PaginationToken", 0))
        end = start + call.parameters.get("ResourcesPerPage", 50)
        body = {
            "ResourceTagMappingList": items[start:end],
            "PaginationToken": str(end) if items[end:] else "",
        }
        return Reply(200, json.dumps(body).encode())

    aws.inject("GetResources", page, when)
