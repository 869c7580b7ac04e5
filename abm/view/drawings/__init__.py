"""A small drawing of one replication for each model."""

from abm.view.drawings import learners, populations, small_models  # noqa: F401  (each adds its own)
