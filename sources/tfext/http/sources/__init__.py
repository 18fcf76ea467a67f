"""The built-in sources for any REST or GraphQL API."""
