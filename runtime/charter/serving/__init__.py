"""Servers that put a domain in front of customers and of other agents. Importing this loads none."""
