from collections.abc import Iterator

from pydantic import Field

from tfext import Record, source
from tfext.aws import AwsQuery, Scope, fan_out
from tfext.aws.filters import any_matches, has_tags


class Options(AwsQuery):
    name: str | None = Field(None, description="A glob that the name matches, like alerts-*.")
    fifo: bool | None = Field(None, description="Only FIFO, or only standard, topics.")
    tags: dict[str, str] = Field({}, description="Tags that must all match. Costs a call per topic.")


class Topic(Record):
    arn: str
    account_id: str
    region: str
    name: str
    fifo: bool


@source(key="arn", permissions=["sns:ListTopics", "sns:ListTagsForResource"])
def aws_sns_topics(query: Options) -> Iterator[Topic]:
    """Every SNS topic."""

    def read(scope: Scope) -> Iterator[Topic]:
        for page in scope.pages("sns", "list_topics"):
            topics = (_record(topic["TopicArn"], scope) for topic in page.get("Topics", []))
            yield from (topic for topic in topics if _matches(topic, query, scope))

    return fan_out(query, read)


def _record(arn: str, scope: Scope) -> Topic:
    name = arn.rpartition(":")[2]
    return Topic(
        arn=arn, account_id=scope.account_id, region=scope.region, name=name, fifo=name.endswith(".fifo")
    )


def _matches(topic: Topic, query: Options, scope: Scope) -> bool:
    return (
        any_matches(query.name, [topic.name])
        and query.fifo in (None, topic.fifo)
        and has_tags(
            query.tags,
            lambda: scope.client("sns").list_tags_for_resource(ResourceArn=topic.arn).get("Tags", []),
        )
    )
