"""Tagged resources as `import` blocks."""

from dataclasses import dataclass, field

from tfext.errors import TfextError, join_names, printable, quote
from tfext_build.terraform import addresses, hcl
from tfext_build.terraform.addresses import EXCLUDE, Resource
from tfext_build.terraform.state import State


@dataclass(frozen=True)
class Style:
    """Chosen by the command line and never by what was found, so that names stay as they are."""

    address_tag: str | None = None
    regions_in_names: bool = False
    regions_in_ids: bool = True
    several_accounts: bool = False


@dataclass
class Imports:
    by_address: dict[str, Resource] = field(default_factory=dict)
    generated: set[str] = field(default_factory=set)  # the addresses that no tag gave
    unmapped: list[Resource] = field(default_factory=list)
    held: int = 0


def plan_imports(resources: list[Resource], state: State, style: Style) -> Imports:
    imports = Imports()
    for resource in sorted(resources, key=lambda resource: resource["arn"]):
        if state.holds(resource):
            imports.held += 1
            continue
        if not resource["terraform_type"]:
            imports.unmapped.append(resource)
            continue
        if style.address_tag and style.address_tag in resource["tags"]:
            address = addresses.from_tag(resource, style.address_tag)
        else:
            address = addresses.generated(
                resource, with_region=style.regions_in_names, with_account=style.several_accounts
            )
            imports.generated.add(address)
        # Terraform ignores an import to an address that is in its state.
        if address in state.addresses or address in imports.by_address:
            other = imports.by_address.get(address)
            raise TfextError(
                f"{quote(resource['arn'])} would be imported to {address}, which is taken by "
                f"{quote(other['arn']) if other else 'another resource in the state'}.\n"
                f"Give it an address of its own in a tag (--address-tag), or {EXCLUDE}."
            )
        imports.by_address[address] = resource
    regions = {region for resource in imports.by_address.values() if (region := resource["region"])}
    if len(regions) > 1 and not style.regions_in_ids:
        raise TfextError(
            f"The resources are in {join_names(sorted(regions))}, so their ids need a region.\n"
            "Leave out --no-region, or read one region at a time."
        )
    return imports


def render(imports: Imports, style: Style) -> str:
    parts, aliases = [], set()
    for address, resource in sorted(imports.by_address.items()):
        region = f"@{resource['region']}" if resource["region"] and style.regions_in_ids else ""
        arguments = {"to": address, "id": hcl.string(f"{resource['import_id']}{region}")}
        # An address from a tag has a resource block, and that block's provider is the one that counts.
        if style.several_accounts and address in imports.generated:
            arguments["provider"] = f"aws.{hcl.label('account_' + resource['account_id'])}"
            aliases.add(arguments["provider"])
        parts.append(f"import {{\n{hcl.attributes(arguments, 1)}}}\n")
    if aliases:
        parts.insert(0, _comment("Configure a provider with each of these aliases:", sorted(aliases)))
    if imports.unmapped:
        lines = [f"{resource['arn']} ({resource['unmapped_reason']})" for resource in imports.unmapped]
        parts.append(_comment("These have the tags, but no import block:", lines))
    return "\n".join(parts)


def _comment(heading: str, lines: list[str]) -> str:
    return f"# {heading}\n" + "".join(f"#   {printable(line)}\n" for line in lines)
