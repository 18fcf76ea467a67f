"""From requirements to locked, unpacked wheels."""
