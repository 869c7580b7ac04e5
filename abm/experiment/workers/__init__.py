"""Where batches run: in this process, or on Ray."""
