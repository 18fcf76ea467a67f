"""What an archive keeps of the boto3 and botocore wheels."""

from pathlib import Path

from tfext.aws.packaging import models
from tfext.family import Pruning


def prune(wheel: str, folder: Path, services: set[str] | None, imports: set[str]) -> Pruning | None:
    """`services` is None to keep them all."""
    if wheel not in ("boto3", "botocore"):
        return None
    data = folder / wheel / "data"
    versions = models.newest_models(data, services)

    def keeps(path: str) -> bool:
        parts = path.split("/")
        if parts[1:2] == ["data"] and len(parts) > 3:
            return "/".join(parts[2:4]) in versions and not parts[-1].startswith("examples")
        return parts[1:2] != ["examples"]

    changes = ["Removed examples, old API versions and the data of services not in use."]
    if wheel == "boto3":
        return Pruning(keeps, changes)
    needs_helpers = "tfext.aws.fanout" in imports
    if needs_helpers:
        changes.append("Added excerpts of the EC2 and Organizations models.")
    if services is not None:
        changes.append("Removed documentation and white space from the JSON data.")
        changes.append("Added to loaders.py an error for the services that were removed.")

    def rewrite(files: dict[str, bytes]) -> dict[str, bytes]:
        helpers = models.helper_models(data) if needs_helpers else {}
        if services is None:
            return files | models.dump_all(helpers)
        guard = Path(__file__).with_name("removed_services.py").read_text(encoding="utf-8")
        kept = {version.partition("/")[0] for version in versions}
        removed = " ".join(sorted({path.name for path in data.iterdir() if path.is_dir()} - kept))
        files["botocore/loaders.py"] += (
            f"\n{guard}\n_tfext_guard(Loader, set({removed!r}.split()))\n".encode()
        )
        return models.minify(files, helpers)

    return Pruning(keeps, changes, rewrite)
