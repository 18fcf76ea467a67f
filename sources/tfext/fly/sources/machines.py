from collections.abc import Iterator
from typing import Annotated, Any

from tfext import SourceError, Struct, source
from tfext.fly import AppOptions, Fly


class Options(AppOptions):
    region: Annotated[str | None, "Only machines in this region."] = None
    process_group: Annotated[str | None, "Only machines of this process group."] = None


class Machine(Struct):
    id: str
    name: str
    region: str
    private_ip: str | None
    process_group: str | None
    image: str | None
    cpu_kind: str | None
    cpus: int | None
    memory_mb: int | None


@source(key="id")
def fly_machines(query: Options) -> Iterator[Machine]:
    """Every machine of a Fly.io app that is not destroyed.

    Their state is left out, since machines start and stop by themselves. So is their environment.
    """
    for found in Fly().listing(f"Listing the machines of {query.app}", f"/apps/{query.app}/machines"):
        if found.get("state") not in ("destroying", "destroyed"):
            machine = _record(found)
            if query.process_group and not machine.process_group and not found.get("config"):
                raise SourceError(
                    f"Fly.io cannot reach the host of machine {machine.id}, so its process group is not known.\n"
                    "Run again later, or leave process_group out."
                )
            if query.region in (None, machine.region) and query.process_group in (
                None,
                machine.process_group,
            ):
                yield machine


def _record(machine: dict[str, Any]) -> Machine:
    # A machine whose host is unreachable has only the second.
    config = machine.get("config") or machine.get("incomplete_config") or {}
    guest, metadata = config.get("guest") or {}, config.get("metadata") or {}
    return Machine(
        id=machine["id"],
        name=machine["name"],
        region=machine["region"],
        private_ip=machine.get("private_ip"),
        process_group=metadata.get("fly_process_group") or metadata.get("process_group"),  # its older name
        image=config.get("image"),
        cpu_kind=guest.get("cpu_kind"),
        cpus=guest.get("cpus"),
        memory_mb=guest.get("memory_mb"),
    )
