"""What a build does for this family. No archive holds it."""
