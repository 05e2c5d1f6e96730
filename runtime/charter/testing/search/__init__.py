"""Finds conversations that get deep into a spec, knowing nothing but the spec and its data."""
