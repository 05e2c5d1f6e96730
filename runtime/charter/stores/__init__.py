"""Where a domain's data and its conversations are kept."""
