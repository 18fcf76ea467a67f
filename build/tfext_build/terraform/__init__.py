"""Writes HCL: typed modules, snippets and import blocks."""
