"""The observed results of real tests."""
