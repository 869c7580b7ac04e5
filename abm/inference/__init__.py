"""The mathematics of A/B tests. It knows no model, so that any model may use it."""
