"""What a reviewer needs to know about an archive: what changed in it, and what it is made of."""
