"""The built-in source for Kubernetes."""
