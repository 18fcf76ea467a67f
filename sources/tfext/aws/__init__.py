"""Helpers for sources that read AWS: shared query fields, and reading many accounts and regions at once."""

from tfext.aws.fanout import fan_out
from tfext.aws.query import AwsQuery
from tfext.aws.scope import Scope

__all__ = ["AwsQuery", "Scope", "fan_out"]
