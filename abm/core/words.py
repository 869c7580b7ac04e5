"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    """A number of things.

    >>> counted(1, "round"), counted(2500, "round")
    ('1 round', '2,500 rounds')
    """
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def percent(value: float, digits: int = 3) -> str:
    """A fraction as a percentage, with no more digits than it needs.

    >>> percent(0.033), percent(12.5)
    ('3.3%', '1,250%')
    """
    return f"{float(f'{100 * value:.{digits}g}'):z,.10g}%"
