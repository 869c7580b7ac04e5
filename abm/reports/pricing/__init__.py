"""The pricing model's report."""
