"""What authors write with: `@source`, Struct and the pydantic models, and what is read from them."""
