"""Calls to Google's APIs: their addresses, their errors, and the signs that a reply is not whole."""
