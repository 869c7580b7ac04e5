"""The report on an experiment's designs. Only `figures` needs Matplotlib."""
