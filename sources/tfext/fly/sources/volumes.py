from collections.abc import Iterator
from typing import Annotated

from tfext import Struct, source
from tfext.fly import AppOptions, Fly

_GONE = {
    "scheduling_destroy",
    "pending_destroy",
    "waiting_for_detach",
    "fork_cleanup",
    "destroying",
    "destroyed",
}


class Options(AppOptions):
    region: Annotated[str | None, "Only volumes in this region."] = None


class Volume(Struct):
    id: str
    name: str
    region: str
    zone: str | None
    size_gb: int
    encrypted: bool
    attached_machine_id: str | None


@source(key="id")
def fly_volumes(query: Options) -> Iterator[Volume]:
    """Every volume of a Fly.io app that is not being destroyed."""
    for volume in Fly().listing(f"Listing the volumes of {query.app}", f"/apps/{query.app}/volumes"):
        if volume.get("state") not in _GONE and query.region in (None, volume["region"]):
            yield Volume(
                id=volume["id"],
                name=volume["name"],
                region=volume["region"],
                zone=volume.get("zone"),
                size_gb=volume["size_gb"],
                encrypted=volume.get("encrypted", False),
                attached_machine_id=volume.get("attached_machine_id") or None,
            )
