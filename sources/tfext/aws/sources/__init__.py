"""The built-in sources for AWS. Each imports only public names, so it can be copied and changed."""
