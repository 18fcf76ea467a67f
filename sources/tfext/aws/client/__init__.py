"""Talks to AWS through botocore: credentials, accounts, regions, retries and what a reply must look like."""

from tfext.aws.client.quick_import import import_botocore

import_botocore()
