"""A small drawing of one replication for each model. A module here is found by being here."""

import importlib
import pkgutil

from abm.view.drawings.base import drawing_for

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["drawing_for"]
