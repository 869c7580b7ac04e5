"""The designs side by side, the sample sizes, and the looks."""

from collections.abc import Iterator, Sequence

import numpy as np

from abm.core.arrays import Floats
from abm.core.words import counted, percent
from abm.reports.experiment.candidates import Candidate, candidates, has_winner
from abm.results import Cell, Cells
from abm.results.blocks import Table, section
from abm.results.stats import Estimate
from abm.results.text import number, shorten

MOST_ROWS = 40
MOST_PLANS = 3
FEWEST_SHIPPED = 20


def _share(value: Estimate) -> str:
    return f"{value.mean:.1%}"


def _amount(value: Estimate) -> str:
    return number(value.mean, max(10 * value.stderr, abs(value.mean) / 20))


def _points(value: Floats | float, sign: str = "+") -> str:
    return "n/a" if np.isnan(value) else f"{100 * value:{sign}z.1f}"


def _curse(error: Estimate) -> str:
    return _points(error.mean) if error.count >= FEWEST_SHIPPED else "too few"


def _days(cell: Cell) -> str:
    days = cell.final("decided_round")
    return f"{days.mean():,.1f} / {np.quantile(days, 0.9, method='inverted_cdf'):,.0f}"


def _precision(options: Sequence[Candidate]) -> str:
    count = min(option.cell.replications for option in options)
    errors = f"at most {50 / count**0.5:.2g} points"
    return f"From {counted(count, 'replication')}, so a share's standard error is {errors}."


def _decisions(options: Sequence[Candidate]) -> Table:
    paired, first = options[0].null is not None, options[0]
    rows = [
        {
            "Design": shorten(option.name),
            "Power": _share(option.power) if has_winner(option.cell) else "n/a",
            "Best arm": _share(option.cell.summary["best_shipped"]),
            "False winner": _share(option.false_winners),
            "Days": _days(option.cell),
            **({"Days, no lift": _days(option.null)} if option.null else {}),
            "Lost in test": _amount(option.cell.summary["test_regret"]),
            "Lost after": _amount(option.cell.summary["shipping_regret"]),
        }
        for option in options
    ]
    caption = (
        "Power is the share of runs that ship a variant which is better than the control. A false "
        f"winner is one that is not{', in runs with no lift' * paired}. Days are the mean, and "
        f"those by which nine in ten runs have decided. Losses are {first.facts['unit']} short of "
        f"what the best arm would bring, in the test and then until "
        f"{counted(first.cell.setup['lifetime'], 'day')} after day {first.cell.rounds:,}. "
    )
    return Table.of("The designs side by side", caption + _precision(options), rows)


def _lifts(options: Sequence[Candidate]) -> Table:
    rows = []
    for option in options:
        summary = option.cell.summary
        margins = np.nan_to_num(option.cell.final("lift_margin"), nan=np.inf)
        margin = np.quantile(margins, 0.5, method="inverted_cdf")
        row = {
            "Design": shorten(option.name),
            "Bias": _points(summary["lift_error"].mean),
            "Covers": _share(summary["lift_covered"]),
            "Margin": f"±{_points(margin, '')}" if np.isfinite(margin) else "no limit",
            "If shipped": _curse(option.when_shipped("lift_error")),
            "Naive bias": _points(summary["naive_error"].mean),
            "Naive covers": _share(summary["naive_covered"]),
            "Naive if shipped": _curse(option.when_shipped("naive_error")),
        }
        rows.append(row)
    caption = (
        "The lift that each run reports for its leading variant, less the true one, in percentage "
        "points. The bias among the runs that ship is the winner's curse. Margin is the median "
        "half width of the design's interval, which allows for its looks and for picking the "
        "leader. The naive lift is from plain means, and its usual interval allows for neither."
    )
    if any(o.cell.summary["lift_error"].count < o.cell.replications for o in options):
        caption += " The biases leave out runs whose control had no order."
    return Table.of("The lift that is reported", caption, rows)


@section("experiment.designs", overview=True)
def designs(cells: Cells) -> Iterator[Table]:
    """What each design decides, what that costs, and how good its estimate is."""
    if len(options := candidates(cells)) <= MOST_ROWS:
        yield _decisions(options)
        yield _lifts(options)


@section("experiment.sizes", overview=True)
def sizes(cells: Cells) -> Iterator[Table]:
    """What a fixed test needs, for lifts around the planned one."""
    planned = [(o, o.plan["sizes"]) for o in candidates(cells) if o.plan and "sizes" in o.plan]
    if not planned or any(each != planned[0][1] for _, each in planned):
        return
    option, found = planned[0]
    design = option.cell.setup["design"]
    rows = [
        [
            percent(size["lift"]),
            *(f"{n:,}" if n else "too many" for n in (size["visitors"], size["days"])),
            f"{size['power']:.1%}",
        ]
        for size in found
    ]
    header = ["Lift", "Visitors an arm", "Days", f"Power in {counted(option.cell.rounds, 'day')}"]
    caption = (
        f"For {percent(design['power'])} power at a two-sided alpha of {percent(design['alpha'])}, "
        "over all the comparisons with the control. The days allow for any orders that arrive late."
    )
    yield Table("What a fixed test needs", caption, header, rows)


@section("experiment.looks", overview=True)
def looks(cells: Cells) -> Iterator[Table]:
    """The bars of the group-sequential designs."""
    plans: dict[str, tuple[str, list[list[str]]]] = {}
    for option in candidates(cells):
        if option.plan and len(option.plan["looks"]) > 1:
            rows = [
                [
                    f"{look['day']:,}",
                    f"{look['size']:,.0f}",
                    f"{look['efficacy']:.2f}",
                    percent(look["winning_lift"]) if look["winning_lift"] else "none",
                    f"{look['futility']:z.2f}",
                ]
                for look in option.plan["looks"]
            ]
            plans.setdefault(repr(rows), (shorten(option.name), rows))
    header = ["After day", "Visitors an arm", "Ship from z", "or a lift of about", "Drop below z"]
    for name, rows in plans.values() if len(plans) <= MOST_PLANS else ():
        caption = (
            f"For {name}. z is a variant's lead over the control, in standard errors. The visitors "
            "of a variant that is dropped see the control, and are left out of the test."
        )
        yield Table("When to look", caption, header, rows)
