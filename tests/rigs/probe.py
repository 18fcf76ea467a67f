# /// script
# dependencies = ["boto3"]
# ///
"""A source that reports where and how it ran."""

import os
import platform
import sys
import time

import boto3

from tfext import Query, source


class Options(Query):
    wait_for: str = ""  # a file; it first creates that name with ".waiting" added


@source
def probe(query: Options):
    if query.wait_for:
        open(query.wait_for + ".waiting", "w").close()
        while not os.path.exists(query.wait_for):
            time.sleep(0.02)
    return {
        "service": boto3.client("sts", "us-east-1").meta.service_model.service_id,
        "python": f"{sys.version_info[0]}.{sys.version_info[1]}",
        "machine": platform.machine(),
        "cache": boto3.__file__.rpartition("/site-packages/")[0],
        "supervisor": os.getppid(),
    }
