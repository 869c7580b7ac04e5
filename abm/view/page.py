"""The page: Mesa's play, step and reset, our controls, and the figures."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import abm.view.offline  # noqa: F401  (before Mesa imports Solara)

# isort: split
import solara
from ipyvuetify.Html import Html
from mesa.visualization import SolaraViz

from abm.core.setup import Metric
from abm.view import figures
from abm.view.controls import Sidebar
from abm.view.drawings.base import DRAWINGS
from abm.view.recording import Recording
from abm.view.session import Session
from abm.view.settings import Settings

_STYLE = """
:has(> .abm-sidebar) { display: flex; flex-direction: column; }
.abm-sidebar { order: 1; }
.v-menu__content:has(.abm-sidebar) { max-height: 90vh; overflow-y: auto; } /* in a notebook */
.abm-control { display: flex; align-items: center; gap: 12px; max-width: 340px; }
.abm-control > * { flex: 2; min-width: 0; }
.abm-control > .v-input__slider { flex: 3; margin-top: 14px; }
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


@solara.component
def View(starts: dict[str, Settings]) -> None:
    """The whole page, which begins at the first of these settings."""
    session = solara.use_memo(lambda: Session(starts), [])
    solara.use_effect(lambda: session.stop, [])
    title = next(iter(starts.values())).title or "Incentive Lab"
    with solara.Column():
        solara.Title(title)
        solara.Style(_STYLE)
        SolaraViz(session.playback, components=[], name=title)
        with solara.Sidebar(), solara.Column(classes=["abm-sidebar"]):
            Apart(Sidebar, session)
        Apart(Main, session)


@solara.component
def Apart(component: Callable[[Session], Any], session: Session) -> None:
    """A component with a render loop of its own, which Mesa's threads never enter.

    Nor does a change elsewhere on the page render it, which would wipe out half-typed text. A
    notebook's layout makes the page twice, so the session may change.
    """
    box = solara.use_memo(lambda: Html(tag="div"), [session])
    solara.use_effect(lambda: solara.render(component(session), box)[1].close, [session])
    solara.Div(children=[box])


@solara.component
def Main(session: Session) -> None:
    """Any error, the figures, the button that saves, and the notes."""
    recording, shown, stale, problem = session.scene.value
    with solara.Column():
        if problem:
            with solara.v.Alert(type="error", text=True, dense=True, class_="abm-problem"):
                solara.Text(problem)
        if recording:
            Figures(recording, shown, stale).key("figures")
        with solara.Row(style={"align-items": "center"}).key("save"):
            Save(session.settings.value, disabled=stale)
            setup = recording.setup if recording and recording.done and not stale else None
            status = ["Simulating…" * (not setup and not problem)]
            done = {"data-done": f"{setup.kind} {setup.seed}" if setup else ""}
            solara.v.Html(tag="span", children=status, class_="abm-status", attributes=done)
        for note in recording.setup.notes()[:10] if recording else ():
            solara.Text(note)


@solara.component
def Save(settings: Settings, disabled: bool) -> None:
    """A link that holds the file. Solara's `FileDownload` would render from a thread."""
    try:
        address = "" if disabled else f"data:application/toml,{quote(settings.scenario())}"
    except TypeError:
        solara.Text("These settings cannot be saved: a scenario file has no way to write None.")
    else:
        link = {"href": address, "attributes": {"download": "scenario.toml"}}
        solara.Button("Save as a scenario", color="primary", disabled=disabled, **link)


@solara.component
def Figures(recording: Recording, shown: int, stale: bool) -> None:
    """The model's drawing, and the chosen metrics."""
    asked, ask = solara.use_state(list[str]())
    metrics: dict[str, Metric] = {metric.label: metric for metric in recording.metrics}
    usual = DRAWINGS[recording.setup.kind].metrics(recording.setup)
    default = [label for label, metric in metrics.items() if metric.name in usual]
    chosen = [label for label in asked if label in metrics] or default or list(metrics)[:3]

    curves = solara.use_memo(
        lambda: [figures.Curve(recording, metrics[label]) for label in chosen], [recording, chosen]
    )
    images = solara.use_memo(
        lambda: [figures.world(recording, shown), *(curve.image(shown) for curve in curves)],
        [curves, shown],
    )
    with solara.Column():
        with solara.Div(classes=["abm-figures", *["abm-stale"] * stale]):
            for image in images:
                solara.Image(image)
        solara.SelectMultiple("Metrics", chosen, list(metrics), on_value=ask)
