"""Archives that carry their own Python, behind a shell script that unpacks it."""
