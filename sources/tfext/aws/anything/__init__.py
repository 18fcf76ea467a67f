"""aws-list: any list operation, checked against botocore's model before it is called."""

from tfext.aws.anything.listing import aws_list

__all__ = ["aws_list"]
