"""Reads an AWS listing to its end: its tokens, its caps, and the defaults that narrow it."""
