"""A stand-in for Google Cloud. Google has no emulator, so its routes and pages come from the discovery documents."""

import contextlib
import functools
import json
import re
import select
import socket
import socketserver
import threading
import time
import zipfile
from urllib.parse import parse_qsl, unquote, urlsplit

from rigs import tools
from rigs.http import Reply, serving
from rigs.wheels import wheelhouse

TOKEN = "ya29.a-dummy-access-token"
DOCUMENTS = "googleapiclient/discovery_cache/documents"


@functools.cache
def documents_root():
    """A folder for sys.path that holds the documents, and none of the library's code."""
    (wheel,) = wheelhouse().glob("google_api_python_client-*.whl")

    def unpack(folder):
        with zipfile.ZipFile(wheel) as opened:
            opened.extractall(folder, [name for name in opened.namelist() if name.startswith(DOCUMENTS)])

    return tools.made_once(f"documents-{wheel.stem}", unpack)


@functools.lru_cache(8)
def document(api, version):
    return json.loads((documents_root() / DOCUMENTS / f"{api}.{version}.json").read_bytes())


def as_json(body, status=200, **headers):
    return Reply(
        status, json.dumps(body).encode(), {"Content-Type": "application/json; charset=UTF-8", **headers}
    )


def error(status, message, reason=None, **metadata):
    details = [{"reason": reason, "metadata": metadata}] if reason else []
    return as_json({"error": {"code": status, "message": message, "details": details}}, status)


class Route:
    """One method. `pages` takes the request's parameters, and returns all its pages without their tokens."""

    def __init__(self, found, method, pages):
        self.verb, self.pages, self._parameters = method["httpMethod"], pages, method.get("parameters", {})
        self._body = found["schemas"].get(method.get("request", {}).get("$ref"), {}).get("properties", {})
        self._reply = found["schemas"][method["response"]["$ref"]]["properties"]
        pieces = re.split(r"\{(\+?)([^}]+)\}", "/" + found["servicePath"] + method["path"])
        self._names = pieces[2::3]
        groups = ["(.+)" if plus else "([^/]+)" for plus in pieces[1::3]]
        self._path = "".join(
            re.escape(text) + group for text, group in zip(pieces[::3], [*groups, ""], strict=True)
        )

    def answer(self, request):
        """None if the request is not for this method."""
        if request.method != self.verb or not (match := re.fullmatch(self._path, request.path)):
            return None
        body = json.loads(request.body or "{}")
        in_query = {name for name, parameter in self._parameters.items() if parameter["location"] == "query"}
        given = {**dict(zip(self._names, map(unquote, match.groups()), strict=True)), **request.query, **body}
        wrong = [
            *(request.query.keys() - in_query - {"alt", "prettyPrint"}),
            *(body.keys() - self._body.keys()),
        ]
        wrong += [name for name, p in self._parameters.items() if p.get("required") and name not in given]
        if wrong:
            return error(400, f"Unknown or missing parameters: {wrong}")
        pages = self.pages(given)
        if not isinstance(pages, list):
            return pages
        number = int(given.get("pageToken", given.get("continue", "a+b/0=")).removeprefix("a+b/")[:-1])
        if not isinstance(pages[number], dict):
            return pages[number]
        more = f"a+b/{number + 1}=" if number + 1 < len(pages) else None
        return as_json({**pages[number], **(self._token(more) if more else {})})

    def _token(self, token):
        if "continue" in self._parameters:
            return {"metadata": {"continue": token}}
        return {"pageToken" if "pageToken" in self._reply else "nextPageToken": token}


class Google:
    def __init__(self, latency=0.0):
        self.url, self.latency = None, latency
        self.routes, self.requests = [], []
        self.sign_ins = []  # the requests for tokens
        self.setbacks = []  # replies to give first
        self.denied = set()  # folders
        self.children = {}  # by parent and kind

    def serve(self, name, version, pages):
        api, *resources, verb = name.split(".")
        found = node = document(api, version)
        for resource in resources:
            node = node["resources"][resource]
        self.routes.insert(
            0, Route(found, node["methods"][verb], pages if callable(pages) else lambda _: pages)
        )

    def add_folder(self, parent, number, display_name=None):
        name = f"folders/{number}"
        self._add(parent, "folders", {"name": name, "displayName": display_name or f"Folder {number}"})
        return name

    def add_project(self, parent, project_id, **fields):
        number = 1000 + sum(map(len, self.children.values()))
        self._add(parent, "projects", {"name": f"projects/{number}", "projectId": project_id, **fields})
        return str(number)

    def _add(self, parent, kind, resource):
        if not self.children:
            for listed in ("folders", "projects"):
                self.serve(
                    f"cloudresourcemanager.{listed}.list", "v3", functools.partial(self._tree_pages, listed)
                )
        self.children.setdefault((parent, kind), []).append({**resource, "parent": parent, "state": "ACTIVE"})

    def _tree_pages(self, kind, given):
        if given["parent"] in self.denied:
            return error(403, "The caller does not have permission")
        found = self.children.get((given["parent"], kind), [])
        size = 100 if self.latency else 2
        return [{kind: found[start : start + size]} for start in range(0, len(found), size)] or [{}]

    def respond(self, request):
        time.sleep(self.latency)
        if request.method == "CONNECT":
            return Reply(403)
        if self.setbacks:
            return self.setbacks.pop(0)
        if reply := self._sign_in(request):
            return reply
        self.requests.append(request)
        if not request.headers.get("Authorization", "").startswith("Bearer ya29."):
            return error(401, "Request had invalid authentication credentials.")
        return next(filter(None, (route.answer(request) for route in self.routes)), Reply(404, b"<html>"))

    def _sign_in(self, request):
        """Each token tells what was traded for it."""
        flavor = {"Metadata-Flavor": "Google"}
        if request.path.endswith(":generateAccessToken"):
            name = unquote(request.path).rpartition("/")[2].partition("@")[0]
            body = {"accessToken": f"ya29.as-{name}", "expireTime": "2099-01-01T00:00:00Z"}
        elif request.path.endswith("/service-accounts/default/token"):
            body = {"access_token": "ya29.from-metadata", "expires_in": 3600, "token_type": "Bearer"}
        elif request.path.endswith("/token"):
            form = dict(parse_qsl(request.body.decode()))
            name = form.get("subject_token") or form.get("refresh_token") or "key"
            body = {"access_token": f"ya29.from-{name}", "expires_in": 3600, "token_type": "Bearer"}
        else:
            return Reply(404, b"", flavor) if request.path.startswith("/computeMetadata") else None
        self.sign_ins.append(request)
        return as_json(body, **flavor)

    @property
    def variables(self):
        """They lead every Google address here."""
        return {"TFEXT_GCP_ENDPOINT": self.url, "GCE_METADATA_HOST": self.url.partition("//")[2]}

    @property
    def bearers(self):
        return {request.headers.get("Authorization", "").removeprefix("Bearer ") for request in self.requests}


@contextlib.contextmanager
def local_google(latency=0.0):
    google = Google(latency)
    with serving(google.respond) as google.url:
        yield google


@contextlib.contextmanager
def https_proxy(google, authority, host):
    """Yields the URL of a proxy that answers as `host` from the stand-in, and refuses every other host."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            asked, *_ = iter(self.rfile.readline, b"\r\n")
            if not asked.startswith(f"CONNECT {host}:443 ".encode()):
                self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
                return
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with (
                socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server,
                contextlib.suppress(OSError),
            ):
                other = {server: self.connection, self.connection: server}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with (
        serving(google.respond, authority.server_context(host)) as url,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()


@functools.cache
def _private_key():
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


def key_file(url):
    return {
        "type": "service_account",
        "client_email": "reader@shop.iam.gserviceaccount.com",
        "private_key_id": "0123abcd",
        "private_key": _private_key(),
        "token_uri": f"{url}/token",
    }


def user_file(url, name):
    secrets = {"client_id": "gcloud", "client_secret": "a-client-secret", "refresh_token": name}
    return {"type": "authorized_user", "token_uri": f"{url}/token", **secrets}


def external_account_file(url, folder, name):
    (folder / f"{name}.jwt").write_text(name)
    return {
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/hcp/providers/hcp",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{url}/v1/token",
        "credential_source": {"file": str(folder / f"{name}.jwt")},
    }
