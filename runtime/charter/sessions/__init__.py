"""One conversation with a domain, and the gate that every call in it goes through."""
