"""gcp-list: any list method, checked against Google's discovery documents."""
