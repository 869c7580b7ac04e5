"""The command that evaluates planners on a log of real decisions."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from abm.cli.app import app
from abm.cli.options import column, option, rule, table_keys
from abm.core.errors import InputError
from abm.evaluation import replay as evaluate

if TYPE_CHECKING:
    from abm.evaluation.comparison import Comparison

_PLANNER = """A kind such as thompson, a table such as '{kind = "fixed", arm = "B"}', or
FILE.py:CLASS; repeatable. By default random, epsilon_greedy, ucb1 and thompson."""


@app.command()
def replay(
    log: Annotated[Path, typer.Argument(help="A row for each decision, in time order.")],
    arm: Annotated[str, option("The arm that was chosen: a name, or a position from 0.")] = "arm",
    reward: Annotated[str, option("The reward that it paid.")] = "reward",
    propensity: Annotated[str | None, option("The probability with which it was chosen.")] = None,
    uniform: Annotated[
        bool, typer.Option("--uniform", help="Arms were chosen uniformly. This is checked.")
    ] = False,
    visitor: Annotated[
        str | None, option("Who was served; by default a column with a name such as user_id.")
    ] = None,
    feature: Annotated[
        list[str] | None, option("A context feature, numeric or categorical; repeatable.")
    ] = None,
    planner: Annotated[list[str] | None, option(_PLANNER, "PLANNER")] = None,
    target: Annotated[
        list[str] | None, option("A target policy, as the arm it chooses in each row; repeatable.")
    ] = None,
    target_propensity: Annotated[
        list[str] | None,
        option("A target policy, as its probability of the logged arm; repeatable."),
    ] = None,
    estimator: Annotated[
        str, option("The estimator for policies that do not learn.", "weighted|doubly_robust")
    ] = "weighted",
    rounds: Annotated[int | None, option("Decisions to replay; by default all.", "N")] = None,
    replications: Annotated[int, option("Passes over the log.", "N")] = 50,
    seed: int = 0,
    shuffle: Annotated[bool, typer.Option("--shuffle", help="Ignore the rows' order.")] = False,
    header: Annotated[
        bool,
        typer.Option("--header", help="Skip the first row, where columns are given by position."),
    ] = False,
    sheet: Annotated[str | None, option("The sheet of a workbook.", "NAME")] = None,
    decimal: Annotated[str | None, option("The decimal mark, if ambiguous.", ".|,")] = None,
    table: Annotated[
        list[str] | None,
        typer.Option("--set", help="A key of the table, as in blank=0.", metavar="KEY=VALUE"),
    ] = None,
    out: Annotated[Path | None, option("Write the tables and the verdict here.", "DIR")] = None,
) -> None:
    """Evaluate planners off-policy, on a log of real decisions."""
    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; give --out a folder")
    comparison = evaluate(
        log,
        [rule("planner", text) for text in planner or []],
        arm=column(arm),
        reward=column(reward),
        propensity=None if propensity is None else column(propensity),
        uniform=uniform,
        features=[column(text) for text in feature or []],
        target=[column(text) for text in target or []],
        target_propensity=[column(text) for text in target_propensity or []],
        estimator=estimator,
        rounds=rounds,
        replications=replications,
        seed=seed,
        shuffle=shuffle,
        **{
            "visitor": None if visitor is None else column(visitor),
            "header": header,
            "sheet": sheet,
            "decimal": decimal,
            **table_keys(table or [], "categorical", "visitor"),
        },
    )
    _show(comparison)
    if out:
        from abm.results.export import to_csv

        out.mkdir(parents=True, exist_ok=True)
        (out / "replay.csv").write_text(to_csv(comparison.summary), "utf-8")
        (out / "differences.csv").write_text(to_csv(comparison.differences), "utf-8")
        lines = [comparison.verdict, *comparison.notes, ""]
        (out / "replay.txt").write_text("\n".join(lines), "utf-8")


def _show(comparison: "Comparison") -> None:
    from abm.cli.display import say, show_table
    from abm.results.text import number

    rows = []
    for row in comparison.summary.itertuples():
        error = max(abs(row.value), (row.ci_high - row.ci_low) / 4) / 100
        value, low, high = (number(x, error) for x in (row.value, row.ci_low, row.ci_high))
        interval = "n/a" if math.isnan(row.ci_low) else f"{low} to {high}"
        others = ("" if math.isnan(x) else number(x, error) for x in (row.ipw, row.dr))
        size = f"{row.effective_sample_size:,.1f}"
        rows.append((row.planner, row.method, value, interval, size, *others))
    header = "planner", "method", "mean reward", "95% interval", "effective rows"
    show_table([*header, "unnormalised", "doubly robust"], rows, left=2)
    pairs = comparison.differences
    if len(pairs) > 1:
        say("")
        leads = []
        for pair in pairs[pairs["planner"] == pairs["planner"][0]].itertuples():
            error = (pair.ci_high - pair.ci_low) / 4
            gap, low, high = (
                number(x, error) for x in (pair.difference, pair.ci_low, pair.ci_high)
            )
            leads.append((pair.planner, pair.less, gap, f"{low} to {high}"))
        show_table(["planner", "less", "difference", "95% interval"], leads, left=2)
    for line in ["", comparison.verdict, *comparison.notes]:
        say(line)
