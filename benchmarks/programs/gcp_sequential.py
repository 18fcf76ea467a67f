"""Every instance below a Google Cloud parent, one request after another, on one connection."""

import http.client
import json
import os
import sys
from urllib.parse import urlencode

connection = http.client.HTTPConnection(os.environ["TFEXT_GCP_ENDPOINT"].removeprefix("http://"))
headers = {"Authorization": f"Bearer {os.environ['GOOGLE_OAUTH_ACCESS_TOKEN']}"}


def pages(path, **parameters):
    while True:
        connection.request("GET", f"{path}?{urlencode(parameters)}", headers=headers)
        yield (page := json.load(connection.getresponse()))
        if "nextPageToken" not in page:
            return
        parameters["pageToken"] = page["nextPageToken"]


def children(kind, parent):
    return [child for page in pages(f"/v3/{kind}", parent=parent) for child in page.get(kind, [])]


parents, found = [json.load(sys.stdin)["parent"]], {}
for parent in parents:
    parents += [folder["name"] for folder in children("folders", parent)]
    for project in children("projects", parent):
        for page in pages(f"/compute/v1/projects/{project['projectId']}/aggregated/instances"):
            for scope in page["items"].values():
                found |= {machine["name"]: machine["name"] for machine in scope.get("instances", [])}
print(json.dumps(found))
