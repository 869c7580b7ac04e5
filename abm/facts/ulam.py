"""What Ulam's game stores."""

from abm.facts import TypedDict


class UlamFacts(TypedDict):
    """`bound` is Berlekamp's, on the questions that make a questioner sure."""

    bound: int
