"""What no planner can beat, and what money buys."""

from abm.facts.incentives import OptimumFacts
from abm.results import Cell, Cells, plots, style
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.stats import stacked
from abm.results.text import number, plus_minus

MOST_LINES = 8


@section("incentives.optimum", overview=True)
def optimum(cells: Cells) -> Blocks:
    """Each planner's regret beside the least that an incentive-compatible one can have."""
    known = {cell.world: facts["least"] for _, cell, facts in cells.having(OptimumFacts)}
    rows, ratios, attained = list[tuple[str, ...]](), {}, True
    for name, cell in cells.named(lambda cell: not cell.setup["consumer"].get("tastes")):
        if (least := known.get(cell.world)) and least["regret"] > 1e-6:
            ratios[name] = ratio = cell.summary["regret"].scaled(1 / least["regret"])
            is_least = least["attained"] and not cell.setup["consumer"].get("sees")
            bound = "at least " * (not is_least) + number(least["regret"])
            rows.append((name, plus_minus(cell.summary["regret"]), bound, plus_minus(ratio)))
            attained &= is_least
    if not rows:
        return
    label = f"Regret divided by {'a lower bound on ' * (not attained)}the least possible"
    caption = (
        "No incentive-compatible planner has a regret left of the line, unless it pays consumers. "
        "A planner whose consumers always obey can. Bars are 95% intervals."
    )
    figure = plots.interval_figure(ratios, {label: ratios.values()}, guide=1)
    yield Picture("optimum", "Regret beside the optimum", caption, figure)
    yield Table("", "", ("Variant", "Regret", "The least possible", "Ratio"), rows)


@opening("incentives.payments")
def begin(cells: Cells) -> Opening:
    """What payments add to information."""
    world = next(group for group in cells.worlds() if group.recording("paid"))
    names, answer = cells.names(), []
    for pays, words in ((True, "With payments"), (False, "Without them")):
        if group := [cell for cell in world if ("paid" in cell.metrics) == pays]:
            best = min(group, key=lambda cell: float(cell.summary["regret"].high))
            spent = f", for {plus_minus(best.summary['paid'])} paid" if pays else ""
            regret = plus_minus(best.summary["regret"])
            answer.append(f"{words}, the least regret is {regret}{spent} ({names[best]}).")
    return Opening("How much regret does money remove?", "", " ".join(answer), "payments")


def _series(world: Cells) -> dict[str, Cells]:
    """By name, the paying cells that differ only in their budgets, and each other cell alone."""
    names, found = world.names(), {}

    def but_for_budget(cell: Cell) -> str:
        rest = {**cell.setup["planner"], "budget": None}, cell.setup["consumer"]
        return repr(rest) if "paid" in cell.metrics else names[cell]

    for group in world.grouped(but_for_budget).values():
        name, planner = names[group[0]], group[0].setup["planner"]
        if "paid" in group[0].metrics:
            paying = f"paying for {planner.get('inner', planner)['kind']}"
            name = name if paying in found else paying
            group.sort(key=lambda cell: cell.mean("paid"))
        found[name] = group
    return found


@section("incentives.payments", overview=True)
def payments(cells: Cells) -> Blocks:
    """Regret against the money spent, beside the planners that only inform."""
    worlds = [group for group in cells.worlds() if group.recording("paid")]
    for index, world in enumerate(worlds[:4]):
        up = f"Regret after {world[0].rounds:,} rounds"
        figure, ax = plots.chart("Money spent, on average", up)
        for place, (name, group) in enumerate(list(_series(world).items())[:MOST_LINES]):
            look = style.line(place, label=name)
            mean, _, low, high, _ = stacked(cell.summary["regret"] for cell in group)
            if "paid" in group[0].metrics:
                paid = [cell.mean("paid") for cell in group]
                ax.vlines(paid, low, high, color=look["color"], lw=1)
                ax.plot(paid, mean, marker="o", markersize=3.5, **look)
            else:
                ax.axhspan(low[0], high[0], color=look["color"], alpha=0.2, lw=0)
                ax.axhline(mean[0], **look)
        ax.set_ylim(bottom=0)
        caption = (
            "Each point is one budget, in the units of the rewards. Level lines are planners that "
            "pay nothing. Bars and bands are 95% intervals."
        )
        name = "payments" + f"-{index + 1}" * (index > 0)
        yield Picture(name, "Regret against money spent", caption, figure)
