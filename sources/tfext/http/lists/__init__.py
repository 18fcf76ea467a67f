"""A REST or a GraphQL list, from its query fields to its items."""
