"""What the theory says of the user's signals and mechanisms, in words."""

from collections.abc import Sequence

import numpy as np

from abm.facts.peer_prediction import PeerPredictionFacts, Verdict
from abm.results import Cells
from abm.results.blocks import Blocks, Table, Text, section
from abm.results.text import shorten, swept_value

_SEARCHED = {
    "all": "Every profile of pure strategies was examined.",
    "alike": "Only profiles in which all raters play one pure strategy were examined.",
    "simple": "Only truth-telling and the profiles in which all report one label were examined.",
}
_CAVEATS = {
    "peer_truth_serum": " Payments are for the long run, and a rater takes the shares R as given."
}


def _amount(value: float) -> str:
    return f"{value:z.4g}"


def _strategy(reports: Sequence[int], names: Sequence[str]) -> str:
    if len(set(reports)) == 1:
        return f"always {names[reports[0]]}"
    moves = [f"{names[x]} → {names[y]}" for x, y in enumerate(reports) if x != y]
    return ", ".join(moves) or "truthful"


def _profile(profile: Sequence[Sequence[int]], names: Sequence[str]) -> str:
    each = [_strategy(reports, names) for reports in profile]
    if len(set(each)) == 1:
        return f"all: {each[0]}"
    return "; ".join(f"rater {index}: {text}" for index, text in enumerate(each))


def _incentive(verdict: Verdict, names: Sequence[str]) -> str:
    earn = f"Truthful raters earn {_amount(verdict['payment'])} a round."
    if not (lie := verdict["lie"]):
        return (
            "Truth-telling is an equilibrium: this mechanism does not pay a rater to lie while "
            f"the others tell the truth. {earn}"
        )
    who = "a rater" if verdict["pairs_alike"] else f"rater {lie['rater']}"
    moves = [f"{names[y]} when she sees {names[x]}" for x, y in enumerate(lie["reports"]) if x != y]
    return (
        f"Truth-telling is not an equilibrium: this mechanism pays raters to lie. {earn} Against "
        f"truthful peers, {who} gains {_amount(lie['gain'])} by reporting {', and '.join(moves)}."
    )


def _ranking(verdict: Verdict, names: Sequence[str]) -> str:
    if verdict["better"]:
        best = verdict["best"][0]
        return (
            f"Truth-telling is not the best paid: another equilibrium "
            f"({_profile(best['profile'], names)}) pays {_amount(best['payment'])}."
        )
    if verdict["lie"]:
        return "No equilibrium that was found pays more than truth-telling would."
    scope = "pure equilibrium" if verdict["searched"] == "all" else "of the equilibria examined"
    if verdict["tied_others"]:
        return (
            f"Truth-telling is the best paid {scope}, but only weakly: equilibria that lose "
            "information pay as much, so the mechanism is not strongly truthful here."
        )
    ties = ", tied only with relabellings of it, which the mechanism cannot tell from the truth"
    return f"Truth-telling is the best paid {scope}{ties * bool(verdict['tied_relabellings'])}."


def _effort(verdict: Verdict, cost: float) -> str:
    """Up to what cost looking pays, and the least payment that would buy it."""
    if "effort" not in verdict or (highest := verdict["effort"]["highest_cost"]) is None:
        return ""
    if not highest:
        return "A fixed report earns as much as the truth, so no payment buys effort."
    words = f"Looking and telling the truth is an equilibrium up to a cost of {_amount(highest)}."
    scale, lowest = (cost or 1) / highest, verdict["effort"]["lowest_payment"]
    paid = _amount(scale * verdict["payment"])
    if cost:
        words += (
            f" At {cost:g} it is{' not' * (scale > 1 + 1e-9)}. The least that buys effort is "
            f"{_amount(scale)} times these payments, or {paid} an item"
        )
    else:
        words += f" So each unit of effort costs {paid} in payments"
    if lowest:
        words += f"; {_amount(scale * (verdict['payment'] - lowest))} if no payment may be negative"
    return f"{words}."


def _signals(facts: PeerPredictionFacts, names: Sequence[str]) -> Blocks:
    verdict = facts["verdict"]
    joint, delta = verdict["joint"], verdict["delta"]
    agreement, excess = joint.trace(), delta.trace()
    who = "Two truthful raters" if verdict["pairs_alike"] else "When truthful, raters 0 and 1"
    text = (
        f"{who} agree with probability {agreement:.4f}, against {agreement - excess:.4f} by "
        "chance. Feng, Yu and Chen (2022) assume that each way for two signals to agree is more "
        "likely than each way to disagree. That assumption "
        + ("holds here." if verdict["assumption"] else "does not hold here.")
    )
    if not verdict["assumption"] or len(names) > 2 or facts["raters"] > 2:
        text += (
            " Their proof that learners converge needs it, two labels and two raters, so it does "
            "not cover this study."
        )
    yield Text(text, "The signals")
    signs = np.array(["−", "=", "+"])[np.sign(delta).astype(int) + 1]
    rows = [
        [name, *(f"{joint[x][y]:.4f} {signs[x, y]}" for y in range(len(names)))]
        for x, name in enumerate(names)
    ]
    caption = (
        "The chance of each pair of signals: row = rater 0, column = rater 1. The sign says "
        "whether the pair is more or less common than by chance; by default, correlated "
        "agreement scores the pairs marked +."
    )
    yield Table("", caption, ["Signal", *names], rows)


@section("peer_prediction.theory")
def theory(cells: Cells) -> Blocks:
    """The signals, and for each mechanism whether it makes truth-telling pay."""
    facts = {cell: cell.read(PeerPredictionFacts) for cell in cells}
    if not (cells := cells.where(lambda cell: "verdict" in facts[cell])):
        return
    names = [shorten(name, 30) for name in facts[cells[0]]["signals"]["names"]]
    yield from _signals(max(map(facts.__getitem__, cells), key=lambda f: f["raters"]), names)
    games = {(swept_value(cell.setup["mechanism"]), facts[cell]["raters"]): cell for cell in cells}
    costs = {cell.setup.get("effort_cost") for cell in cells}
    kinds = {name: cell.setup["mechanism"]["kind"] for (name, _), cell in games.items()}
    by_variant = len({cell.variant for cell in games.values()}) == len(games)
    for (name, raters), cell in games.items():
        kind, verdict = kinds[name], facts[cell]["verdict"]
        is_alone = list(kinds.values()).count(kind) == 1
        shown = kind if is_alone else cell.shown("variant") if by_variant else name
        title = f"Does {shown} pay {raters} raters to be truthful?"
        cost, free = cell.setup.get("effort_cost", 0), _incentive(verdict, names)
        if cost:
            yield Text(f"Suppose first that looking is free. {free}", title)
        else:
            yield Text(f"{free} {_ranking(verdict, names)}{_CAVEATS.get(kind, '')}", title)
        if effort := _effort(verdict, cost if len(costs) == 1 else 0):
            yield Text(effort)
        rows = [(_profile(e["profile"], names), _amount(e["payment"])) for e in verdict["best"]]
        caption = f"{_SEARCHED[verdict['searched']]} Equilibria found: {verdict['equilibria']:,}."
        caption += f" Looking costs {cost:g}, and payments are before that." * bool(cost)
        caption += " These are the best paid." * (len(rows) < verdict["equilibria"])
        yield Table("", caption, ("Equilibrium (signal → report)", "Mean payment"), rows)
