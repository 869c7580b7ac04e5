"""The widgets of the settings."""

import itertools
import math
from collections.abc import Callable

import solara

from abm.view.session import Session
from abm.view.settings import Control, Settings

Change = Callable[[Callable[[Settings], Settings]], None]


@solara.component
def Sidebar(session: Session) -> None:
    """The menu of the scenario's cells, and the controls."""
    start, settings = session.start, session.settings.value
    with solara.Column():
        if len(session.starts) > 1:
            marked = {"classes": ["abm-control"], "attributes": {"data-key": "start"}}
            with solara.Card("Start from"), solara.Div(**marked):
                solara.Select("cell", list(session.starts), start, session.start_from)
        with solara.Div(attributes={"data-start": start}).key(f"from {start}"):
            Controls(settings, session.change)  # made anew, with its own sliders' ranges


@solara.component
def Controls(settings: Settings, change: Change) -> None:
    """A card for the model's plain keys, and one for each of its parts."""
    every, set_every = solara.use_state(False)
    controls = solara.use_memo(settings.controls, [settings])
    shown = [control for control in controls if every or not control.minor]
    for part, group in itertools.groupby(shown, lambda c: c.key[0] if len(c.key) > 1 else ""):
        with solara.Card(str(part).replace("_", " ").capitalize() or "Study").key(str(part)):
            for control in group:
                Widget(control, change).key(control.name)
    solara.Switch(label="Show the keys that are not set", value=every, on_value=set_every)


@solara.component
def Widget(control: Control, change: Change) -> None:
    """A switch, a menu or a box to type in. A number has a slider too."""
    label = ".".join(map(str, control.key[len(control.key) > 1 :]))

    def choose(value: object) -> None:
        if value != control.value:
            change(lambda settings: settings.changed(control, value))

    with solara.Div(attributes={"data-key": control.name}, classes=["abm-control"]):
        if isinstance(control.value, bool):
            solara.Switch(label=label, value=control.value, on_value=choose)
        elif control.options:
            solara.Select(label, values=list(control.options), value=control.value, on_value=choose)
        else:
            Box(control, label, change)
        if control.step is not None:
            Slider(control, choose)
    if control.about:
        solara.Text(control.about, classes=["abm-about"])


@solara.component
def Box(control: Control, label: str, change: Change) -> None:
    """The box is not told what was typed in it, which would undo what has been typed since."""
    typed, told = solara.use_ref(control.text), solara.use_ref(control.text)
    if solara.use_previous(control.text) != control.text != typed.current:
        typed.current = control.text
        told.current = control.text + " " * (control.text == told.current)  # it must differ

    def enter(widget: object, event: str, text: str) -> None:
        typed.current = text = text.strip()
        change(lambda settings: settings if text == control.text else settings.typed(control, text))

    solara.v.use_event(solara.v.TextField(label=label, value=told.current), "change", enter)


@solara.component
def Slider(control: Control, choose: Callable[[object], None]) -> None:
    """Its range grows with the number, but stays put during a drag."""
    number, scale = control.value, solara.use_ref(0.0)
    if abs(number) > scale.current or not scale.current:
        scale.current = _round_up(3 * abs(number) or 10 ** (control.step or 0))
    high = min(scale.current, math.inf if control.high is None else control.high)
    high = 1 if control.high == 1 and number >= 0.01 else high
    low = control.low if control.low is not None else -high * (number < 0)
    step = control.step or float(f"{_round_up((high - low) / 1000):g}")
    slider = solara.v.Slider(v_model=number, min=low, max=high, step=step, hide_details=True)
    solara.v.use_event(slider, "change", lambda widget, event, value: choose(value))


def _round_up(number: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on.

    >>> _round_up(0.3), _round_up(6000)
    (0.5, 10000.0)
    """
    unit = 10.0 ** math.floor(math.log10(number))
    return next(digit * unit for digit in (1, 2, 5, 10) if digit * unit >= number)
