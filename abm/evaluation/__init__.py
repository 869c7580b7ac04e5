"""Evaluating planners on a log of real decisions. The heavy imports wait until it is asked for."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from abm.evaluation.comparison import Comparison


def replay(
    log: str | os.PathLike[str] | Any,
    planners: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    arm: str | int = "arm",
    reward: str | int = "reward",
    propensity: str | int | None = None,
    uniform: bool = False,
    visitor: str | int | None = None,
    features: Sequence[str | int] = (),
    target: str | int | Sequence[str | int] = (),
    target_propensity: str | int | Sequence[str | int] = (),
    estimator: str = "weighted",
    rounds: int | None = None,
    replications: int = 50,
    seed: int = 0,
    shuffle: bool = False,
    **reading: Any,
) -> "Comparison":
    """Estimate the mean reward that each planner would have earned on the logged traffic.

    Args:
        log: A file, or a pandas or Polars DataFrame, with a row for each decision, in time order.
        planners: Kinds, tables or classes, as in a scenario; in a dict if you want to name them.
        arm: The column of the arm that was chosen: its name, or its position from 0.
        reward: The column of what the arm paid.
        propensity: The column of the chance that the logging policy had of choosing that arm.
        uniform: In place of `propensity`, that all arms always had the same chance. It is checked.
        visitor: The column that tells whose rows belong together. By default, one with a name such
            as user_id. `False` takes each row for a different visitor.
        features: Columns of numbers or categories that contextual planners are shown.
        target: Columns that each give a policy, as the arm that it would choose in each row.
        target_propensity: Columns that each give a policy, as its chance of each row's logged arm.
        estimator: "doubly_robust" makes that estimate the value of a policy that does not learn.
        rounds: The decisions that each learning planner makes. By default, all that the log allows.
        replications: Passes over the log. As many again, over resampled logs, give the interval.
        seed: Sets the planners' own chance, the thinning of the log and the resampling.
        shuffle: Put the rows in random order, for a log that is not in time order.
        reading: `categorical`, for features whose numbers are mere codes, and the keys of any
            table, such as `sheet` or `encoding`, where it is ambiguous.

    Raises:
        InputError: Before any replay, if the input is bad.
    """
    keys = locals().copy()  # the arguments, by name
    from abm.evaluation.comparison import Request, compare
    from abm.evaluation.log import Log

    request = Request.build({name: keys[name] for name in Request.parameters()})
    columns = {name: keys[name] for name in Log.parameters() if name in keys}
    return compare(Log.build({"path": log, **columns, **reading}), request)
