"""The built-in sources for Fly.io. Each imports only public names, so it can be copied and changed."""
