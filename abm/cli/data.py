"""The commands that apply rules to real data: a log of decisions, or a file of crowd labels."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import abm
from abm.cli.app import app
from abm.cli.display import say, show_table
from abm.cli.options import column, flag, option, passed, setting, settings_of
from abm.core.errors import InputError, suggest
from abm.experiment.scenarios.sources import parse_setting

if TYPE_CHECKING:
    from abm.evaluation.comparison import Comparison

_TABLE_KEYS = "blank", "currencies", "decimal", "encoding", "header", "sheet", "totals"
_PLANNER = """A kind such as thompson, a table such as '{kind = "fixed", arm = "B"}', or
FILE.py:CLASS; repeatable. By default random, epsilon_greedy, ucb1 and thompson."""
_MECHANISM = """A kind such as dmi, a table, or FILE.py:CLASS; repeatable. By default
correlated_agreement, output_agreement, peer_truth_serum and dmi."""


def _table_keys(context: typer.Context, *own: str) -> dict[str, Any]:
    """The values of ``--set``, each for a key of any table or one of the command's `own`."""
    keys, known = settings_of(context), sorted([*_TABLE_KEYS, *own])
    for key in keys.keys() - known:
        raise InputError(f"--set {key} is not a key of a table; {suggest(key, known)}")
    return keys


def _rule(role: str, text: str) -> Any:
    """A kind, a class's name, or a TOML table."""
    _, value = parse_setting(f"{role}={text}")
    if isinstance(value, str) and value.startswith("{"):
        example = """'{kind = "NAME", KEY = 0.2}'"""
        raise InputError(f"--{role} {text} is not a TOML table; write one as {example}")
    return value


@app.command()
def replay(
    context: typer.Context,
    log: Path = typer.Argument(help="A row for each decision, in time order."),
    arm: Any = column("The arm that was chosen: a name, or a position from 0.", "arm"),
    reward: Any = column("The reward that it paid.", "reward"),
    propensity: Any = column("The probability with which it was chosen."),
    uniform: bool = flag("--uniform", "Arms were chosen uniformly. This is checked."),
    visitor: Any = column("Who was served; by default a column with a name such as user_id."),
    features: list[Any] = column(
        "A context feature, numeric or categorical; repeatable.", [], "--feature"
    ),
    planner: list[str] = option(_PLANNER, "PLANNER", []),
    target: list[Any] = column("A target policy, as its arm in each row; repeatable.", []),
    target_propensity: list[Any] = column(
        "A target policy, as its probability of the logged arm; repeatable.", []
    ),
    estimator: str = option(
        "The estimator for policies that do not learn.", "weighted|doubly_robust", "weighted"
    ),
    rounds: int | None = option("Decisions to replay; by default all.", "N"),
    replications: int = option("Passes over the log.", "N", 50),
    seed: int = 0,
    shuffle: bool = flag("--shuffle", "Ignore the rows' order."),
    header: bool = flag("--header", "Skip the first row, where columns are given by position."),
    sheet: str | None = option("The sheet of a workbook.", "NAME"),
    decimal: str | None = option("The decimal mark, if ambiguous.", ".|,"),
    settings: list[str] = setting("A key of the table, as in blank=0."),
    out: Path | None = option("Write the tables and the verdict here.", "DIR"),
) -> None:
    """Evaluate planners off-policy, on a log of real decisions."""
    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; give --out a folder")
    given = passed(context, "planner", "out") | _table_keys(context, "categorical", "visitor")
    comparison = abm.replay(planners=[_rule("planner", text) for text in planner], **given)
    _show(comparison)
    if out:
        from abm.results.export import to_csv

        out.mkdir(parents=True, exist_ok=True)
        (out / "replay.csv").write_text(to_csv(comparison.summary), "utf-8")
        (out / "differences.csv").write_text(to_csv(comparison.differences), "utf-8")
        lines = [comparison.verdict, *comparison.notes, ""]
        (out / "replay.txt").write_text("\n".join(lines), "utf-8")


def _show(comparison: "Comparison") -> None:
    from abm.results.text import number

    def texts(value: float, row: Any, error: float) -> tuple[str, str]:
        span = f"{number(row.ci_low, error)} to {number(row.ci_high, error)}"
        return number(value, error), "n/a" if math.isnan(row.ci_low) else span

    rows, pairs = [], comparison.differences
    for row in comparison.summary.itertuples():
        error = max(abs(row.value), (row.ci_high - row.ci_low) / 4) / 100
        value = texts(row.value, row, error)
        others = ("" if math.isnan(x) else number(x, error) for x in (row.ipw, row.dr))
        rows.append((row.planner, row.method, *value, f"{row.effective_sample_size:,.1f}", *others))
    header = "planner", "method", "mean reward", "95% interval", "effective rows"
    show_table([*header, "unnormalised", "doubly robust"], rows, left=2)
    if len(pairs) > 1:
        leads = []
        for pair in pairs[pairs["planner"] == pairs["planner"][0]].itertuples():
            lead = texts(pair.difference, pair, (pair.ci_high - pair.ci_low) / 4)
            leads.append((pair.planner, pair.less, *lead))
        show_table(["planner", "less", "difference", "95% interval"], leads, left=2)
    say(comparison.verdict, *comparison.notes)


@app.command()
def score(
    context: typer.Context,
    labels: Path = typer.Argument(help="A row for each label that a rater gave an item."),
    rater: Any = column("Who gave the label: a name, or a position from 0.", "rater"),
    item: Any = column("What was labelled.", "item"),
    label: Any = column("The label.", "label"),
    truth: Any = column("The true label, where it is known."),
    truth_path: Path | None = option("True labels, one row for each item.", "FILE"),
    mechanism: list[str] = option(_MECHANISM, "MECHANISM", []),
    least_items: int = option("The fewest shared items that earn a score.", "N", 5),
    settings: list[str] = setting("A key of the table, as in missing=[-1]."),
    out: Path | None = option("Write scores.csv and report.html here.", "DIR"),
) -> None:
    """Pay and rank real raters under peer-prediction mechanisms."""
    given = passed(context, "mechanism") | _table_keys(context, "missing", "weight")
    scores = abm.score(mechanisms=[_rule("mechanism", text) for text in mechanism], **given)
    for shown in scores.tables(most=10):
        show_table(shown.header, shown.rows, shown.left)
        say(shown.caption, "")
    say(scores.verdict, *scores.notes)
    hint = "Add --out DIR to save every rater's score, and a report."
    say(f"Scores: {out / 'scores.csv'}\nReport: {out / 'report.html'}" if out else hint)
