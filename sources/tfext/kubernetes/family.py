"""The declaration of the Kubernetes family."""

from tfext.family import Family


class Kubernetes(Family):
    sources = {"kubernetes-objects": "objects"}
    requirements = {"yaml": "pyyaml>=6"}
    optional_native = {"pyyaml": r"yaml/_yaml\..*|(?i:pyyaml)\.libs/.*"}  # safe_load uses the Python parser


FAMILY = Kubernetes()
