"""Terraform's side: a query of strings in, a map of strings out, and the check of a program's output."""
