"""A source that reports whom it trusts, and fetches a URL if given one."""

import os
import ssl
import sys
import urllib.request

from tfext import Query, source


class Options(Query):
    url: str = ""


@source
def fetcher(query: Options):
    return {
        "page": urllib.request.urlopen(query.url).read().decode() if query.url else "",
        "authorities": ssl.create_default_context().cert_store_stats()["x509_ca"],
        "python": os.path.realpath(sys.executable),
        "umask": os.umask(0),
    }
