"""Planning batches of replications, and running them."""
