"""What a build asks of a source without running it."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from tfext import limits
from tfext.errors import SourceError
from tfext.runtime import worker
from tfext.runtime.entry import finish, locate
from tfext.runtime.loading import load_sources
from tfext.runtime.supervisor import WORKER_VARIABLE, supervise, write_all


def _supervised(produce: Callable[[], bytes]) -> memoryview:
    """Importing runs the author's code, which may print, hang or exit."""

    def work() -> None:
        worker.work(produce, authored=False)

    if os.environ.pop(WORKER_VARIABLE, None):
        work()
    return worker.outcome(supervise(work, b"", limits.DEFAULT_TIMEOUT, "nothing: importing must be quick"))


def print_descriptions(location: str) -> None:
    def produce() -> bytes:
        from tfext.authoring.description import describe

        return json.dumps([describe(source) for source in load_sources(location).values()]).encode()

    write_all(1, _supervised(produce))


def rehearse(manifest: dict[str, Any], entry: str, position: int) -> None:
    """Loads a source's file, or all the built-ins, and makes each AWS client, with the network shut."""

    def produce() -> bytes:
        _load(manifest["sources"], entry, position)
        if position == 0:
            _import_built_ins()
        if position == 0 and any(package["name"] == "botocore" for package in manifest["packages"]):
            _make_clients(manifest["aws_services"])
        return b""

    finish(manifest["sources"][position]["name"], lambda: write_all(1, _supervised(produce)))


def print_imported(sources: list[dict[str, Any]], entry: str, position: int) -> None:
    """The file of each module that a run would import, as far as loading the source tells."""

    def produce() -> bytes:
        files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
        # A module whose import fails is compiled all the same, and is not in sys.modules afterwards.
        sys.addaudithook(lambda event, given: files.append(given[0].co_filename) if event == "exec" else None)
        _load(sources, entry, position)
        __import__("tfext.runtime.script" if sources[position].get("script") else "tfext.runtime.evaluate")
        _import_built_ins()
        if "botocore" in sys.modules:
            _make_clients([])
        return json.dumps(list(filter(None, files))).encode()

    finish(sources[position]["name"], lambda: write_all(1, _supervised(produce)))


def _load(sources: list[dict[str, Any]], entry: str, position: int) -> None:
    sys.addaudithook(_refuse_network)
    for source in sources:
        if source.get("script"):
            _import_all(source["imports"])
        elif source["file"] == sources[position]["file"]:
            load_sources(locate(source, entry))[source["name"]].query_type.model_rebuild()


def _import_built_ins() -> None:
    """Some of their modules are imported only once they run."""
    import pkgutil

    for module in pkgutil.walk_packages([os.path.dirname(__file__)], "tfext."):
        if module.name.count(".") > 1:
            __import__(module.name)


def _import_all(packages: list[str]) -> None:
    for package in packages:
        try:
            __import__(package)
        except ModuleNotFoundError as error:
            raise SourceError(
                f"The script needs {error.name}, which is not in the archive. Add its package with --with."
            ) from None


def _refuse_network(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise SourceError(
            "It uses the network while it is imported. Move that call into the source's function."
        )


def _make_clients(services: list[str] | str) -> None:
    import botocore.session

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull, AWS_EC2_METADATA_DISABLED="true"
    )
    session = botocore.session.Session()
    session.set_credentials("rehearsal", "rehearsal")
    for service in {"sts", "sso", "sso-oidc", *([] if services == "all" else services)}:
        session.create_client(service, "us-east-1")
