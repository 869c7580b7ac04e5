"""The errors that reach users as one line, with no traceback."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class InputError(ValueError):
    """Bad input. The message says what is wrong and how to fix it; `key` says where."""

    def __init__(self, message: str, *key: str | int) -> None:
        super().__init__(message, *key)
        self.message, self.key = message, key

    def under(self, *key: str | int) -> "InputError":
        """The same error, seen from further out in the scenario."""
        return InputError(self.message, *key, *self.key)

    def __str__(self) -> str:
        place = "".join(f"[{k}]" if isinstance(k, int) else f".{k}" for k in self.key)
        return f"{place[1:]}: {self.message}" if place else self.message


@contextlib.contextmanager
def placed(*key: str | int) -> Iterator[None]:
    """Report any `InputError` from this block as being under the given key."""
    try:
        yield
    except InputError as error:
        raise error.under(*key) from None


class RunError(RuntimeError):
    """The input was accepted, but the run could not finish. Finished work is kept."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """The fix for an unknown name.

    >>> suggest("Tompson", ["thompson", "ucb1"])
    "did you mean 'thompson'?"
    >>> suggest("best", ["thompson", "ucb1"])
    'choose from thompson, ucb1'
    """
    known = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(word).casefold(), known, n=1):
        return f"did you mean {known[nearest[0]]!r}?"
    shown = ", ".join(list(known.values())[:30]) + (", ..." if len(known) > 30 else "")
    return f"choose from {shown}" if known else "remove it"


def chosen(what: str, asked: str | Iterable[str] | None, known: Iterable[str]) -> list[str]:
    """The names that were asked for, or else all that are known. An unknown one is an error."""
    known = dict.fromkeys(known)
    names = known if asked is None else [asked] if isinstance(asked, str) else list(asked)
    for name in names:
        if name not in known:
            raise InputError(f"unknown {what} {name!r}; {suggest(name, known)}")
    return list(dict.fromkeys(names))
