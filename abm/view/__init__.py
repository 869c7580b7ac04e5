"""A live view of a scenario, on Mesa's `SolaraViz`. It needs the extra ``view``."""

import importlib.util
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from abm.core.errors import InputError

if TYPE_CHECKING:
    from abm.view.settings import Settings

__all__ = ["view"]


def view(
    scenario: str | os.PathLike[str] | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> Any:
    """The view of a scenario, for a notebook's cell to show. The arguments are those of `run`."""
    starts = starting_points(scenario, overrides or {})

    from abm.view.page import View

    return View(starts)


def starting_points(
    scenario: str | os.PathLike[str] | Mapping[str, Any], overrides: Mapping[str, Any]
) -> dict[str, "Settings"]:
    """The scenario's cells by name, or one line that says what is wrong or missing."""
    for package in ("solara", "altair", "tomli_w"):
        if not importlib.util.find_spec(package):
            raise InputError("the view needs more packages; run: pip install 'incentive-lab[view]'")

    from abm.experiment.scenarios.reading import read_study
    from abm.view.settings import Settings

    return Settings.of_study(read_study(scenario, overrides))
