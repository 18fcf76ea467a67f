"""Gives a user's program the surroundings that it has outside an archive. Built-ins never import this."""
