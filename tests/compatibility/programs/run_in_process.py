"""Runs the author's sources as their own tests would. Prints each result, or null for a SourceError."""

import json
import sys

import authors_file

from tfext import SourceError
from tfext.testing import run


def result(function, query):
    try:
        return run(getattr(authors_file, function), **query)
    except SourceError:
        return None


if __name__ == "__main__":
    print(json.dumps({name: result(*call) for name, call in json.load(sys.stdin).items()}))
