"""The `abm` command. Its modules import the heavy libraries only when a command needs them."""

from abm.cli import data, plan, scenarios, studies  # noqa: F401  (each adds its commands)
from abm.cli.app import main

__all__ = ["main"]
