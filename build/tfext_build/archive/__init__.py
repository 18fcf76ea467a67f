"""An archive as one file: writing it, reading it, and starting it once."""
