"""Help with writing a domain."""
