"""What the cascade model stores."""

from abm.facts import Numbers, Theory, TypedDict


class Start(TypedDict):
    """Some early places in line, and the exact chance that a cascade has begun by each."""

    people: Numbers
    begun: Numbers


class CascadeFacts(Theory):
    start: Start
