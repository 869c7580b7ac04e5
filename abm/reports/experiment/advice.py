"""The recommendation, in words."""

import math
from collections.abc import Sequence

from abm.core.arrays import Floats
from abm.core.words import counted, percent
from abm.facts.experiment import ExperimentFacts, Plan
from abm.reports.experiment.candidates import Candidate, candidates, has_winner
from abm.results import Cells
from abm.results.answers import compared
from abm.results.blocks import Opening, opening
from abm.results.text import listed, number, shorten, varied

WORTH_IT = 0.9  # a design must take under this share of a fixed test's days, since that is simplest
_WEEK = 7


@opening(
    "experiment",
    lowest=["false_winner", "decided_round", "regret", "test_regret", "shipping_regret"],
    highest=["best_shipped"],
)
def begin(cells: Cells) -> Opening:
    """Which design to run."""
    question = "Which design should this experiment use, and for how long?"
    return Opening(question, situation(cells), "\n\n".join(recommendation(cells)), figure="power")


def situation(cells: Cells) -> str:
    """What was assumed, with every percentage spelt out."""
    facts = [cell.read(ExperimentFacts) for cell in cells]
    first = max(facts, key=lambda each: max(each["lifts"]))
    rates = first["unit"] == "conversions"

    def level(value: float) -> str:
        return percent(value, 4) if rates else number(float(f"{value:.4g}"))

    levels = listed([level(each["baseline"]) for each in facts], "or")
    text = "The control " + (f"converts at {levels}" if rates else f"brings {levels} a visitor")
    text += f", and is tested against {_several([len(x['lifts']) for x in facts], 'variant')}"
    text += f" on {_several([round(each['traffic']) for each in facts], 'visitor')} a day"
    text += f" for at most {_several([cell.rounds for cell in cells], 'day')}"
    lifts = sorted({lift for each in facts if (lift := max(each["lifts"])) > 0})
    if not lifts:
        return f"{text}; no variant is{' seen to be' * first['uncertain']} better."
    text += f"; the best has a{'n observed' * first['uncertain']} relative lift of "
    if len(lifts) > 3:
        return f"{text}{percent(lifts[0])} to {percent(lifts[-1])}."
    if len(lifts) > 1 or " or " in levels:
        return f"{text}{listed([percent(lift) for lift in lifts], 'or')}."
    return f"{text}{percent(lifts[0])}, to {level(first['baseline'] * (1 + lifts[0]))}."


def _several(counts: Sequence[int], noun: str) -> str:
    return f"{varied(counts)} {noun}{'s' * (max(counts) != 1)}"


def recommendation(cells: Cells) -> list[str]:
    """What to do, and what to expect of it: a few short paragraphs."""
    options = candidates(cells)
    if not any(map(has_winner, cells)):
        return [compared(cells, "false_winner", "share of runs that ship a false winner")]
    if len({option.cell.world for option in options}) > 1:
        return [compared(cells, "best_shipped", "share of runs that settle on the best arm")]
    sound = [option for option in options if option.facts["keeps_alpha"]]
    if not sound:
        return ["None of these designs controls false positives at alpha.", _expected(options[0])]
    wanted = max(option.cell.setup["design"].get("power", 0) for option in sound) or 0.8
    if not (enough := [option for option in sound if _reaches(option, wanted)]):
        return _too_short(sound, wanted)
    chosen = min(enough, key=lambda each: each.days * (WORTH_IT if each.kind == "fixed" else 1))
    return [_instruction(chosen), _expected(chosen), *_alternatives(chosen, enough)]


def _reaches(option: Candidate, wanted: float) -> bool:
    """By the simulation or, where that is too noisy to tell, by the design's own calculation."""
    power, plan = option.power, option.plan
    is_close = abs(power.mean - wanted) < power.high - power.low
    if is_close and plan and math.isclose(plan["lift"] or 0, max(option.facts["lifts"])):
        return (plan["power"] or 0) >= wanted
    return bool(power.mean >= wanted)


def _title(option: Candidate) -> str:
    top_two = option.cell.setup["design"].get("top_two")
    title = {
        "fixed": "a fixed test",
        "group_sequential": "a group-sequential test",
        "sequential": "an always-valid sequential test",
        "thompson": "top-two Thompson sampling" if top_two else "Thompson sampling",
    }.get(option.kind, "the design")
    is_plain = option.name in (option.kind, "default", "top_two")
    return title if is_plain else f"{title} ({shorten(option.name)})"


def _instruction(option: Candidate) -> str:
    looks = option.plan["looks"] if option.plan else []
    last = looks[-1]["day"] if looks else option.cell.rounds
    if len(looks) == 1:
        lift = looks[0]["winning_lift"]
        about = f", a measured lift of about {percent(lift, 2)}" if lift else ""
        text = (
            f"Run {_title(option)} for {counted(last, 'day')}, which gives each arm "
            f"{looks[0]['size']:,.0f} visitors. Split them evenly, and do not stop early. Then "
            f"ship the best variant if its z-score is at least {looks[0]['efficacy']:.2f}{about}."
        )
    elif looks:
        days = listed([f"{look['day']:,}" for look in looks], most=8)
        text = (
            f"Run {_title(option)} for at most {counted(last, 'day')}. Split the visitors evenly, "
            f"and look only after days {days}. Ship the best variant that passes the day's bar in "
            'the table "When to look".'
        )
    else:
        text = (
            f"Run {_title(option)} for at most {counted(last, 'day')}. Look every day, and ship a "
            "variant once its always-valid interval is above zero."
        )
    week = " If weekdays and weekends may respond differently, plan for a whole week."
    return f"{text} Otherwise, keep the control." + week * (option.days < _WEEK)


def _expected(option: Candidate) -> str:
    text = f"It ships a better variant in {_share(option.power.mean)} of runs"
    text += f", and takes {_mean_days(option)} on average." if option.kind != "fixed" else "."
    if option.null:
        false = _share(option.false_winners.mean)
        text += f" If no variant is better, it still ships one in {false}."
    lift, error = option.when_shipped("lift"), option.when_shipped("lift_error")
    if error.low > 0 and error.mean > 0.02 * abs(lift.mean):
        measured, true = percent(float(lift.mean)), percent(float(lift.mean - error.mean), 2)
        text += f" Winners look better than they are: a measured {measured} for a true {true}."
    return text


def _alternatives(chosen: Candidate, enough: Sequence[Candidate]) -> list[str]:
    sentences = []
    if fixed := next((o for o in enough if o.kind == "fixed" and chosen.kind != "fixed"), None):
        sentences.append(_simpler(fixed))
    cheapest = min(enough, key=lambda option: float(option.lost.mean))
    if cheapest.lost.high < WORTH_IT * chosen.lost.low:
        unit, lifetime = chosen.facts["unit"], chosen.cell.setup["lifetime"]
        less, more = (f"{float(f'{option.lost.mean:.2g}'):,.10g}" for option in (cheapest, chosen))
        sentences.append(
            f"If losses matter more than days, run {_title(cheapest)}: it ships a better variant "
            f"in {_share(cheapest.power.mean)} of runs, takes {_mean_days(cheapest)} on average, "
            f"and loses {less} {'in ' * (unit == 'revenue')}{unit} instead of {more}, counting "
            f"{counted(lifetime, 'more day')} with what is shipped."
        )
    return [" ".join(sentences)] if sentences else []


def _simpler(fixed: Candidate) -> str:
    text = f"A fixed test is simpler, and takes {counted(round(fixed.days), 'day')}"
    for size in fixed.plan["sizes"] if fixed.plan and fixed.days < fixed.cell.rounds else ():
        if math.isclose(size["lift"], max(fixed.facts["lifts"])):
            text += f"; over all {fixed.cell.rounds:,} its power would be {_share(size['power'])}"
    return f"{text}."


def _too_short(options: Sequence[Candidate], wanted: float) -> list[str]:
    best = max(options, key=lambda option: float(option.power.mean))
    days, aim = counted(best.cell.rounds, "day"), f"{percent(wanted)} power"
    text = f"No design here reaches {aim} in {days}."
    plans = [option.plan for option in options if option.plan and option.kind == "fixed"]
    if plans:
        text += _needs(plans[0], best.cell.rounds)
    fixes = "Allow more days, test fewer variants, or try a bolder change."
    closest = f"As it stands, {_title(best)} comes closest."
    return [f"{text} {fixes}", f"{closest} {_expected(best)}"]


def _needs(plan: Plan, days: int) -> str:
    text, needed = "", plan["days_needed"]
    if plan["lift"] and (needed is None or needed > days):
        length = counted(needed, "day") if needed else "more days than can be counted"
        text = f" A fixed test needs {length} for a lift of {percent(plan['lift'])}."
    if lift := plan["detectable_lift"]:
        text += f" In {counted(days, 'day')} it can detect a lift of {percent(lift)} or more."
    return text


def _mean_days(option: Candidate) -> str:
    return f"{option.cell.summary['decided_round'].mean:,.1f} days"


def _share(share: Floats | float) -> str:
    return f"{share:.0%}" if 0.1 <= share < 0.99 else f"{share:.1%}"
