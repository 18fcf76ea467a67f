"""The built-in sources for Fly.io."""
