"""An archive's software bill of materials, in CycloneDX 1.6. It holds no time, so it is reproducible."""

import json
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression
from packaging.utils import canonicalize_name

from tfext.runtime.manifest import Manifest, Package
from tfext_build.files import sha256
from tfext_cli.reviewing.wheel_hashes import ByPackage, Wheels, runtime_platform

Json = dict[str, Any]


def bill_of_materials(archive: Path, manifest: Manifest, wheels: ByPackage) -> Json:
    components = [
        # Generic, since a package of this name on an index need not be this program.
        _component("library", "tfext", manifest["tfext"], "generic"),
        *(_package(p, manifest, wheels.get((p["name"], p["version"]), [])) for p in manifest["packages"]),
    ]
    subject = {
        "type": "application",
        "bom-ref": "archive",
        "name": archive.name,
        "version": manifest["id"],
        "hashes": _hashes([sha256(archive.read_bytes())]),
    }
    content = {
        "metadata": {"component": subject},
        "components": components,
        "dependencies": [{"ref": "archive", "dependsOn": [component["bom-ref"] for component in components]}],
    }
    return {
        "$schema": "http://cyclonedx.org/schema/bom-1.6.schema.json",
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(content)).urn,
        "version": 1,
        **content,
    }


def _package(package: Package, manifest: Manifest, wheels: Wheels) -> Json:
    if platform := runtime_platform(package):
        component = _component("platform", "python", package["version"], "generic", f"?platform={platform}")
        component["hashes"] = _hashes([manifest["runtimes"][platform]["sha256"]])
    else:
        component = _component("library", canonicalize_name(package["name"]), package["version"], "pypi")
    if wheels:
        wheels = sorted(wheels, key=lambda wheel: wheel["file"])
        component["hashes"] = _hashes(wheel["sha256"] for wheel in wheels)
        # These say which hash is which file's. The address is only a name, because tfext records no index.
        component["externalReferences"] = [
            {"type": "distribution", "url": quote(wheel["file"]), "hashes": _hashes([wheel["sha256"]])}
            for wheel in wheels
        ]
    if package["license"] != "not stated":
        component["licenses"] = [_licence(package["license"])]
    if package["changes"]:
        component["pedigree"] = {"notes": " ".join(package["changes"])}
    return component


def _component(kind: str, name: str, version: str, purl_type: str, qualifiers: str = "") -> Json:
    purl = f"pkg:{purl_type}/{quote(name, safe='')}@{quote(version, safe='')}{qualifiers}"
    return {"type": kind, "bom-ref": purl, "name": name, "version": version, "purl": purl}


def _hashes(digests: Iterable[str]) -> list[Json]:
    return [{"alg": "SHA-256", "content": digest} for digest in digests]


def _licence(declared: str) -> Json:
    """An SPDX expression where the package gives one. Other words stay as they are, and are not guessed at."""
    try:
        return {"expression": canonicalize_license_expression(declared)}
    except InvalidLicenseExpression:
        return {"license": {"name": declared}}
