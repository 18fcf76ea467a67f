"""The built-in source for Kubernetes. It imports only public names, so it can be copied and changed."""
