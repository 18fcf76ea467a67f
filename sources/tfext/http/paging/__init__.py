"""Finding the next page, and making sure that the pages add up to the whole list."""
