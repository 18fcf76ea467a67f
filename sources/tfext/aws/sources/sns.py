from collections.abc import Iterator
from typing import Annotated

from tfext import Struct, source
from tfext.aws import AwsOptions, Scope, any_matches, fan_out, has_tags


class Options(AwsOptions):
    name: Annotated[str | None, "A glob that the name matches, like alerts-*."] = None
    fifo: Annotated[bool | None, "Only FIFO, or only standard, topics."] = None
    tags: Annotated[dict[str, str], "Tags that must all match. Costs a call per topic."] = {}


class Topic(Struct):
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
