"""The files that go into an archive: pruned, audited, compiled and laid out."""
