"""The declaration of the Fly.io family."""

from tfext.family import Family

_KINDS = ("apps", "machines", "volumes", "ips", "certificates", "releases", "organizations", "user")


class FlyIo(Family):
    sources = {f"fly-{kind}": kind for kind in _KINDS}


FAMILY = FlyIo()
