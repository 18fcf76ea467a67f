"""Reaches a private network through a bastion, with the OpenSSH client."""
