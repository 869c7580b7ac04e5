"""What the persuasion model stores."""

from typing import NotRequired

from abm.facts import Numbers, Theory


class PersuasionFacts(Theory):
    """The `scheme` as (state, signal), and each signal's chance, posterior and action.

    With two states, `curve` and `envelope` are points of (belief, the sender's payoff).
    """

    prior: Numbers
    scheme: Numbers
    chances: Numbers
    posteriors: Numbers
    actions: Numbers
    curve: NotRequired[Numbers]
    envelope: NotRequired[Numbers]
