"""What a build is asked for: its settings, and the sources with all that they import."""
