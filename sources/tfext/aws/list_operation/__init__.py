"""Runs any list operation, after checking it against botocore's model."""
