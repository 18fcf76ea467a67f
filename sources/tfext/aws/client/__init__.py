"""Talks to AWS through botocore: credentials, accounts, regions, retries and what a reply must look like."""
