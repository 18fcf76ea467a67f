import json

import pytest

from rigs.archives import write
from tfext_build.terraform.module_files import apply_changes, module_changes


@pytest.fixture
def listing(here):
    """Writes the module of an enumerator whose program prints what the test last gave to `returns`."""

    class Listing:
        def module(self, shape=None, query=(), **options):
            source = {
                "name": "things",
                "description": "",
                "key": "id",
                "yields_pairs": False,
                "query": list(query),
                "returns": shape or {"kind": "string"},
            }
            archive = write(here / "modules/a.pyz", "print(open('result.json').read())")
            apply_changes(module_changes(archive, [source], False, **options))

        def returns(self, records):
            write(here / "result.json", json.dumps({key: json.dumps(item) for key, item in records.items()}))

    return Listing()
