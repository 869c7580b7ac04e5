"""The report on incentivized exploration."""
