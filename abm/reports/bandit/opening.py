"""How a bandit's report begins: as a study of regret, of trial designs, or of a real test."""

import dataclasses
from collections.abc import Sequence

from abm.core.words import counted
from abm.facts.bandit import BanditFacts
from abm.reports.bandit.arms import saving, unit_of
from abm.reports.bandit.pooled import has_saving, no_gain
from abm.results import Cells
from abm.results.answers import compared
from abm.results.blocks import Opening, opening
from abm.results.pooled import Pool, pools
from abm.results.text import listed, shorten, stated, varied


def _setup(cells: Cells) -> str:
    facts = [group[0].read(BanditFacts) for group in cells.worlds()]
    count = varied([each["problem"]["arms"] for each in facts])
    kinds = [cell.setup["arms"]["kind"] for cell in cells]
    kinds = [kind.title() if kind in ("bernoulli", "gaussian") else kind for kind in kinds]
    arms = f"{count} {listed(kinds, 'or')} arms"
    if all("observed" in each["arms"] for each in facts):
        arms = f"{count} arms from a table of results"
    consumers = [cell.setup["consumer"]["kind"] for cell in cells]
    move = f"recommends one of {arms} to a new consumer, who is {listed(consumers, 'or')}"
    move = f"pulls one of {arms}" if set(consumers) == {"obedient"} else move
    return f"For {cells.setting('rounds')} rounds, a planner {move}."


def _pooled(found: Sequence[Pool]) -> Opening:
    best = min(found, key=lambda pool: float(pool.means["regret"].mean))
    first, tests = best.cells[0], counted(len(best.cells), "test")
    name = "the design" if best.name == "default" else shorten(best.name)
    answer = (
        f"{no_gain(first)}Over {tests}, {name} loses {stated(best.means['regret'])} "
        f"{unit_of(first)} a test on average{', which is the least' * (len(found) > 1)}."
    )
    if "saved" in best.similar:
        answer += (
            f" In tests like these it saves {stated(best.similar['saved'])} over an even split."
        )
    return Opening("What would each design have cost over all these tests?", "", answer, "pooled")


def _real_test(cells: Cells) -> Opening:
    name = cells.spoken_names()[best := cells.ranked("regret")[0]]
    unit, who = unit_of(best), "The planner" if name == "default" else name
    answer = f"{no_gain(best)}{who} saves {stated(saving(best))} {unit} over an even split."
    if len(cells) > 1:
        answer += f" {compared(cells, 'regret', f'loss of {unit}')}"
    return Opening("What would each design have saved in this test?", "", answer, "savings")


@opening(
    "bandit",
    lowest=["regret", "worse_pulls", "false_winner"],
    highest=["reward", "best_arm", "saved"],
)
def begin(cells: Cells) -> Opening:
    """The question that the planners, the consumers and the arms suggest, and its answer."""
    regret = compared(cells, "regret")
    refusing = cells.where(lambda cell: cell.setup["consumer"]["kind"] != "obedient")
    errors = compared(cells, "false_winner", "chance of declaring a false winner")
    if found := pools(cells):
        start = _pooled(found)
    elif all(map(has_saving, cells)) and len(cells.worlds()) == 1:
        start = _real_test(cells)
    elif refusing:
        followed = compared(refusing, "followed", "share of recommendations freely followed")
        question = "How much reward is lost when consumers may refuse a recommendation?"
        start = Opening(question, "", f"{regret}\n{followed}", "regret")
    elif errors and not any(cell.mean("regret") for cell in cells):
        question = "How often does each design declare a winner between equal arms?"
        start = Opening(question, "", errors, "false_winner")
    elif errors:
        question = "What does each design cost, and how often is its verdict wrong?"
        start = Opening(question, "", f"{regret}\n{errors}", "designs")
    else:
        question = "How much reward does each planner lose while it learns which arm is best?"
        start = Opening(question, "", regret, "regret")
    return dataclasses.replace(start, setup=_setup(cells))
