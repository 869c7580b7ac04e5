"""The report on peer prediction."""
