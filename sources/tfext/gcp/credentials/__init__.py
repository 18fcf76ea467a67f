"""Gets an access token for the identity that the google provider would use."""
