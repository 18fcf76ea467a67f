"""What every family shares to read a whole list: retries, paging, parallel reads and picking."""
