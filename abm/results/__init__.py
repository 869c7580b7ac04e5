"""Stored results: loading, statistics, plots and the report. Nothing here imports a model."""

from abm.results.cell import Cell
from abm.results.cells import Cells
from abm.results.results import Results

__all__ = ["Cell", "Cells", "Results"]
