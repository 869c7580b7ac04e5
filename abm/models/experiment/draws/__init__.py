"""A day's orders and their sums, drawn at a cost that does not grow with the traffic."""
