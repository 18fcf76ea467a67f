"""The first code that an archive runs. It is copied into each one as `_tfext_launcher`.

Python 2.7 must be able to run this file and fit.py, hence the type comments.
"""

import json
import os
import sys
import time
import zipimport

MYPY = False
if MYPY:
    from tfext.runtime.manifest import Manifest  # noqa: F401

MANIFEST = "tfext-manifest.json"
STARTED = time.time()  # for the summary that TFEXT_DEBUG asks for


class _Importer(zipimport.zipimporter):
    """zipimport compiles each module twice, the first time only to learn its file name."""

    def get_filename(self, fullname):
        # type: (str) -> str
        return os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2] + ".py")


def read_manifest():
    # type: () -> tuple[str, Manifest]
    loader = globals()["__loader__"]
    text = loader.get_data(os.path.join(loader.archive, MANIFEST)).decode("utf-8")
    return loader.archive, json.loads(text)


def main():
    # type: () -> None
    sys.path_importer_cache[__path__[0]] = _Importer(__path__[0])
    from . import fit

    archive, manifest = read_manifest()
    target = fit.choose_target(manifest, fit.this_runner())
    if target is None:
        from . import find_python

        find_python.hand_over(archive, manifest)
    else:
        from . import start

        start.start(archive, manifest, target)


def probe():
    # type: () -> None
    """Another interpreter calls this to ask whether this one fits."""
    from . import fit

    sys.stdout.write(json.dumps(fit.this_runner(thorough=True)))
