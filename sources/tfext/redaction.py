"""Hides secrets in text that is about to be shown."""

import functools
import json
import os
import re

_HIDDEN = "[hidden]"
_SECRET_VARIABLE = re.compile(r"SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(^|_|API)KEY(_ID)?$", re.I)
_NOT_SECRET = re.compile(r"_(FILE|PATH|DIR|URI|URL|NAME|ENDPOINT)$", re.I)
_SHORTEST_SECRET = 8  # hiding shorter text would garble messages, and so give it away
_SHORTEST_PIECE = 12

# The patterns are compiled on first use, since a run that succeeds needs none of them.
_URL_LOGIN = r"(?<=://)(?:[^/\s:@]{0,200}:(?!\d+/)\S{0,2000}|[^/\s]{1,2000})@"
_PARAMETER_START = r"(?i)((?:[?&;]|\\u0026)"
_SECRET_NAME = r"[\w.-]{0,60}(?:token|sig|signature|secret|pass\w*|pwd|key|code|auth|jwt|credential)"
_SECRET_PARAMETER = _PARAMETER_START + _SECRET_NAME + r"=)[^&\s'\"]+"
_LONG_PARAMETER = _PARAMETER_START + r"[\w.-]{1,60}=)[^&\s'\"]{24,}"  # a signature may go by any name

_secrets: set[str] = set()


def keep_secret(*values: str | None) -> None:
    """Hides credentials that did not come from the environment from every later message."""
    _secrets.update(value for value in values if value)


def redact(text: str) -> str:
    """The text without known secrets, logins in URLs, or parameters that may sign a URL."""
    forms = {form for secret in (*_secrets, *_from_environment()) for form in _forms(secret)}
    unwrapped = "".join(text.split())
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, _HIDDEN)
        if "\n" in text and form in unwrapped and form in "".join(text.split()):  # wrapped over several lines
            text = re.sub(r"\s*".join(map(re.escape, form)), _HIDDEN, text)
    text = re.sub(_URL_LOGIN, f"{_HIDDEN}@", text)
    for pattern in (_SECRET_PARAMETER, _LONG_PARAMETER):
        text = re.sub(pattern, rf"\1{_HIDDEN}", text)
    return text


def _from_environment() -> list[str]:
    found = []
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and not _NOT_SECRET.search(name):
            found.append(value)
        elif "@" in value and ("://" in value or name.lower().endswith("_proxy")):
            found += _parts_of_login(value)
    return found


def _parts_of_login(url: str) -> list[str]:
    """The password, as a header holds it, and the parts that a URL parser would cut it into."""
    import base64
    from urllib.parse import unquote

    login = re.sub(r"^\s*[\w+.-]+:/+", "", url).rpartition("@")[0]
    password = login.partition(":")[2]
    if not password or re.match(r"\d+/", password):  # a port, with an @ later in the path
        return []
    basic = base64.b64encode(os.fsencode(unquote(login))).decode()
    return [password, unquote(password), basic, *re.split(r"[#/?@:\[\]]", password)]


@functools.cache
def _forms(secret: str) -> set[str]:
    """The secret, its lines and its pieces, each as it is and escaped up to twice."""
    lines = [line.strip() for line in (secret, *secret.splitlines())]
    # A token may be sent in pieces, as in "Scheme first,second", or be one value in a JSON document.
    pieces = [piece for piece in re.split(r'[\s,"]+|\\n', secret) if len(piece) >= _SHORTEST_PIECE]
    forms = {text for text in (secret, *lines, *pieces) if len(text) >= _SHORTEST_SECRET}
    for _ in range(2):
        forms |= {escaped for form in forms for escaped in _escaped(form)}
    return forms


def _escaped(text: str) -> list[str]:
    if text.isascii() and text.isalnum():
        return []
    from urllib.parse import quote, quote_plus

    data = text.encode(errors="backslashreplace")
    in_url = [quote(data), quote(data, safe=""), quote_plus(data)]
    in_json = [json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]]
    return [
        *(written(text + "'\"")[1:-4] for written in (repr, ascii)),  # as part of text with both quotes
        *(written(text)[1:-1] for written in (repr, ascii)),
        repr(data)[2:-1],
        *in_json,
        in_json[0].replace("/", "\\/"),
        *in_url,
        *(re.sub("%..", lambda escape: escape[0].lower(), url) for url in in_url),
        text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
    ]
