"""The bandit's report."""
