"""The page: Mesa's play, step and reset, our controls, and the figures."""

import contextlib
import threading
from typing import Any

import abm.view.offline  # noqa: F401  (before Mesa imports Solara)

# isort: split
import solara
from mesa.visualization import SolaraViz
from mesa.visualization.utils import update_counter

from abm.core.errors import InputError, RunError
from abm.core.setup import Metric
from abm.view import figures
from abm.view.controls import Sidebar
from abm.view.drawings import drawing_for
from abm.view.recording import Cancelled, Recording, record
from abm.view.settings import Settings

_STYLE = """
:has(> .abm-sidebar) { display: flex; flex-direction: column; }
.abm-sidebar { order: 1; }
.abm-control { display: flex; align-items: center; gap: 12px; max-width: 340px; }
.abm-control > * { flex: 2; min-width: 0; }
.abm-control > .v-input__slider { flex: 3; margin-top: 14px; }
.abm-nothing { display: none; }
.abm-about { display: block; max-width: 340px; font-size: 12px; opacity: 0.7; margin-top: -12px; }
.abm-figures {
  display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr));
}
.abm-figures img { width: 100%; }
.abm-stale { opacity: 0.35; }
/* Mesa's own card of parameters, which is empty here */
.v-card:has(> .v-card__text > div:only-child:empty), .v-card:has(> .v-card__text:empty) {
  display: none;
}
"""


class Playback:
    """What `SolaraViz` steps and resets: a place among the frames of the latest recording.

    The place outlasts a change of the settings, so a control shows its effect on the same round.
    """

    latest: "solara.Reactive[Recording | None]"

    def __init__(self) -> None:
        self.shown = 1
        # Mesa's playing thread takes one more step after a reset, which must not count.
        self.earlier = set(threading.enumerate()) - {threading.current_thread()}

    def step(self) -> None:
        """Show the next frame, if it is ready."""
        if (recording := self.latest.peek()) and threading.current_thread() not in self.earlier:
            self.shown = max(self.shown, min(self.shown + 1, len(recording.frames)))

    @property
    def running(self) -> bool:
        """Whether there are more frames to come."""
        recording = self.latest.peek()
        return not (recording and recording.filmed and self.shown >= len(recording.frames))

    @property
    def steps(self) -> int:
        """The round that is shown."""
        recording = self.latest.value
        return recording.frames[: self.shown][-1].round if recording else 0

    time = steps  # its name from Mesa 3.5 on


@solara.component
def View(starts: dict[str, Settings]) -> None:
    """The whole page, which begins at the first of these settings."""
    settings = solara.use_reactive(next(iter(starts.values())))
    recording: solara.Reactive[Recording | None] = solara.use_reactive(None)
    problem, stale = solara.use_reactive(""), solara.use_reactive(True)
    own = {"latest": recording}  # Mesa resets by calling the class, so each page has its own
    playback = solara.use_reactive(
        solara.use_memo(lambda: type("Playback", (Playback,), own)(), [])
    )

    def simulate(cancel: threading.Event) -> None:
        def show(latest: Recording) -> None:
            recording.set(latest)
            stale.set(False)

        problem.set("")
        stale.set(True)
        try:
            with contextlib.suppress(Cancelled):
                record(settings.value.setup(), settings.value.replications, show, cancel)
        except (Exception, SystemExit) as error:
            if not cancel.is_set():
                problem.set(_message(error))

    def change(edit: Any) -> None:
        try:
            settings.set(edit(settings.value))
        except InputError as error:
            problem.set(str(error))

    solara.use_thread(simulate, [settings.value], intrusive_cancel=False)
    title = settings.value.title or "Incentive Lab"
    with solara.Column():
        solara.Title(title)
        solara.Style(_STYLE)
        SolaraViz(playback, components=[], name=title)
        Sidebar(starts, settings, change)
        if problem.value:
            with solara.v.Alert(type="error", text=True, dense=True, class_="abm-problem"):
                solara.Text(problem.value)
        if recording.value:
            Figures(recording.value, playback.value, stale.value)
        working = stale.value or not (recording.value and recording.value.done)
        with solara.Row(style={"align-items": "center"}):
            with solara.FileDownload(settings.value.scenario, "scenario.toml"):
                solara.Button("Save as a scenario", color="primary", disabled=stale.value)
            status = ["Simulating…" * (working and not problem.value)]
            setup = None if working or not recording.value else recording.value.setup
            done = {"data-done": f"{setup.kind} {setup.seed}" if setup else ""}
            solara.v.Html(tag="span", children=status, class_="abm-status", attributes=done)
        for note in recording.value.setup.notes()[:10] if recording.value else ():
            solara.Text(note)


@solara.component
def Figures(recording: Recording, playback: Playback, stale: bool) -> None:
    """The model's drawing, and the chosen metrics."""
    update_counter.get()  # which Mesa moves at each step
    asked, ask = solara.use_state(list[str]())
    metrics: dict[str, Metric] = {metric.label: metric for metric in recording.metrics}
    usual = drawing_for(recording.setup).metrics(recording.setup)
    default = [label for label, metric in metrics.items() if metric.name in usual]
    chosen = [label for label in asked if label in metrics] or default or list(metrics)[:3]

    curves = solara.use_memo(
        lambda: [figures.Curve(recording, metrics[label]) for label in chosen], [recording, chosen]
    )
    shown = playback.shown
    images = solara.use_memo(
        lambda: [figures.world(recording, shown), *(curve.image(shown) for curve in curves)],
        [curves, shown],
    )
    with solara.Column():
        with solara.Div(classes=["abm-figures", *["abm-stale"] * stale]):
            for image in images:
                solara.Image(image)
        solara.SelectMultiple("Metrics", chosen, list(metrics), on_value=ask)


def _message(error: BaseException) -> str:
    ours = isinstance(error, InputError | RunError)
    return str(error) if ours else f"The model fails: {type(error).__name__}: {error}"
