"""Every role with its policies, one role after another."""

import json

import boto3

iam, found = boto3.client("iam"), {}
for role in iam.get_paginator("list_roles").paginate().search("Roles"):
    pages = iam.get_paginator("list_attached_role_policies").paginate(RoleName=role["RoleName"])
    found[role["RoleName"]] = json.dumps(list(pages.search("AttachedPolicies")))
print(json.dumps(found))
