"""Describing every kind: `abm list`, the reference page and the JSON schema."""
