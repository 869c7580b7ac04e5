"""Scoring a file of crowd labels from Python. The heavy imports wait until it is asked for."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from abm.api import PathLike

if TYPE_CHECKING:
    from abm.reports.peer_prediction.scores import Scores


def score(
    labels: PathLike | Any,
    mechanisms: Sequence[Any] | Mapping[str, Any] | str | type | None = None,
    out: PathLike | None = None,
    *,
    rater: str | int = "rater",
    item: str | int = "item",
    label: str | int = "label",
    truth: str | int | None = None,
    truth_path: PathLike | Any = None,
    least_items: int = 5,
    **reading: Any,
) -> "Scores":
    """Work out each real rater's payment and rank under some peer-prediction mechanisms.

    Args:
        labels: A file, or a pandas or Polars DataFrame, with a row for each label.
        mechanisms: Kinds, tables or classes, as in a scenario; in a dict if you want to name them.
        out: A folder for ``scores.csv``, any ``rankings.csv``, and ``report.html``.
        rater, item, label: The columns, by name or by position from 0.
        truth: A column of true labels, which may have blanks.
        truth_path: A file or DataFrame that has them instead, in the columns `item` and `truth`,
            or else `label`.
        least_items: A rater with fewer shared items gets no score.
        reading: `missing` and `weight`, as for table signals, and the keys of any table.

    Raises:
        InputError: If the input is bad.
    """
    from abm.models.peer_prediction.scoring import Scoring
    from abm.reports.peer_prediction.scores import Scores

    keys = {"path": labels, "rater": rater, "item": item, "label": label, "truth": truth}
    keys |= {"truth_path": truth_path, "mechanisms": mechanisms, "least_items": least_items}
    scoring = Scoring.build({**keys, **reading})
    table, settings = scoring.scores(), scoring.describe()
    inputs = [path for path in (scoring.path, scoring.truth_path) if path is not None]
    settings |= {"path": scoring.path.name, "mechanisms": list(scoring.named)}
    del settings["kind"]
    settings |= {"truth_path": scoring.truth_path and scoring.truth_path.name}
    found = Scores.of(table, scoring.notes(table), scoring.majority(), least_items)
    if out is not None:
        found.write(out, settings, inputs)
    return found
