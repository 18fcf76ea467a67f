# /// script
# dependencies = ["boto3"]
# ///
"""Sources as an author wrote them for the release, which said that Query and Record are pydantic models."""

import datetime
import enum
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    computed_field,
    field_serializer,
    field_validator,
    model_validator,
)

from tfext import Query, Record, SourceError, source
from tfext.aws import AwsQuery, Scope, fan_out


class Tier(enum.Enum):
    WEB = "web"
    DB = "db"


class Limits(BaseModel):
    cpu: float = Field(gt=0)
    burst: bool = False


class HostOptions(Query):
    model_config = ConfigDict(str_strip_whitespace=True)

    names: list[Annotated[str, AfterValidator(str.lower)]] = Field(min_length=1)
    owner: str = Field("nobody", alias="for", pattern=r"^[a-z]+$")
    first_port: int = Field(80, ge=1, le=65535)
    last_port: int = 81
    tier: Tier = Tier.WEB
    zone: Literal["a", "b"] | None = None
    limits: Limits | None = None
    labels: dict[str, str] = Field(default_factory=dict)

    @field_validator("owner", mode="before")
    @classmethod
    def _without_domain(cls, owner):
        return owner.partition("@")[0]

    @field_validator("names")
    @classmethod
    def _no_localhost(cls, names):
        if "localhost" in names:
            raise ValueError("localhost is not a host")
        return names

    @model_validator(mode="after")
    def _ports_in_order(self):
        if self.last_port < self.first_port:
            raise SourceError("The ports are out of order.")
        return self


class Host(Record):
    name: str = Field(max_length=12)
    owner: str = Field(alias="ownedBy")
    ports: list[int]
    tier: Tier
    zone: str | None = Field(serialization_alias="availability_zone")
    limits: Limits | None
    labels: dict[str, str]
    price: Annotated[Decimal, PlainSerializer(lambda price: f"${price}")] = Decimal("1.50")
    created: datetime.datetime = datetime.datetime.fromisoformat("2030-01-01T01:00:00+01:00")
    note: str = Field("never shown", exclude=True)

    @field_serializer("labels")
    def _as_pairs(self, labels):
        return sorted(f"{key}={value}" for key, value in labels.items())

    @computed_field
    @property
    def url(self) -> str:
        return f"http://{self.name}:{self.ports[0]}"


@source(key="name")
def hosts(query: HostOptions) -> Iterator[Host]:
    ports = list(range(query.first_port, query.last_port + 1))
    for name in query.names:
        shared = query.model_dump(include={"owner", "tier", "zone", "limits", "labels"})
        yield Host.model_validate({"name": name, "ports": ports, **shared})


class Summary(Record):
    total: int
    given: list[str]
    first: Host
    extra_is_refused: bool


@source(name="summary")
def summarize(query: HostOptions) -> Summary:
    found = list(hosts(query))
    try:
        Queue(url="", place="", tags={}, extra=1)
        refused = False
    except ValidationError:
        refused = True
    first = found[0].model_copy(update={"owner": "copied"})
    return Summary(
        total=len(found), given=sorted(query.model_fields_set), first=first, extra_is_refused=refused
    )


class QueueOptions(AwsQuery):
    prefix: str = Field("", alias="starts_with", max_length=20)

    @field_validator("regions")
    @classmethod
    def _no_repeats(cls, regions):
        return regions and sorted(set(regions))


class Queue(Record):
    url: str
    place: str
    tags: dict[str, str]


@source(key="url", permissions=["sqs:ListQueues", "sqs:ListQueueTags"])
def queues(query: QueueOptions) -> Iterator[Queue]:
    def read(scope: Scope) -> Iterator[Queue]:
        place = f"{scope.partition} {scope.account_id} {scope.region}"
        for page in scope.pages("sqs", "list_queues", QueueNamePrefix=query.prefix):
            for url in page.get("QueueUrls", []):
                tags = scope.client("sqs").list_queue_tags(QueueUrl=url).get("Tags", {})
                yield Queue(url=url, place=place, tags=tags)

    return fan_out(query, read)


class PlaceOptions(Query):
    region: str


@source
def places(query: PlaceOptions):
    """Makes its own AwsQuery in each way that pydantic offers."""
    defaults = {
        name: field.get_default(call_default_factory=True) for name, field in AwsQuery.model_fields.items()
    }
    made = AwsQuery(regions=[query.region])
    queries = {
        "made": made,
        "copied": made.model_copy(update={"regions": ["ap-south-1"]}),
        "validated": AwsQuery.model_validate(defaults | {"regions": [query.region], "concurrency": "2"}),
        "from_json": QueueOptions.model_validate_json(made.model_dump_json(exclude_unset=True)),
    }
    found = {name: list(fan_out(one, lambda scope: [scope.region])) for name, one in queries.items()}
    return found | {"accounts": list(fan_out(made, lambda scope: [scope.account_id], regional=False))}


@source
def scope_attributes(query: AwsQuery):
    (scope,) = fan_out(query, lambda scope: [scope])
    return {name: type(getattr(scope, name)).__name__ for name in dir(scope) if not name.startswith("_")}
