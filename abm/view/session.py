"""One open page's state, and the threads that work for it.

Solara renders on whichever thread changes its state, and it loses events and work when two do. So
only the thread that handles the browser's events changes what the page shows. Any other writes to
an object of its own and rings the `Bell`, and then the page reads whatever is newest.
"""

import itertools
import threading
from collections.abc import Callable
from typing import NamedTuple

import ipywidgets
import solara
from mesa.visualization.utils import force_update

from abm.core.errors import InputError, RunError
from abm.view.recording import Cancelled, Recording, record
from abm.view.settings import Settings

# One at a time, since a Mesa model has the global generators while it runs.
_simulating = threading.Lock()


class Bell:
    """Any thread may `ring`. The browser echoes it, so `answer` is called as an event's handler.

    Rings that come while one is being answered get one more answer in all.
    """

    def __init__(self, answer: Callable[[], None]) -> None:
        self._rings = itertools.count(1)
        self._rung, self.heard = ipywidgets.IntText(), ipywidgets.IntText()
        self._link = ipywidgets.jsdlink((self._rung, "value"), (self.heard, "value"))
        self.heard.observe(lambda _: answer(), "value")

    def ring(self) -> None:
        """Ask for an answer."""
        self._rung.value = next(self._rings)


class Simulation(threading.Thread):
    """The simulation of one set of settings. It alone writes its `latest` and its `problem`."""

    def __init__(self, settings: Settings, ring: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.latest: Recording | None = None
        self.problem = ""
        self.cancel, self.seen = threading.Event(), threading.Event()
        self._settings, self._ring = settings, ring
        self.start()

    def run(self) -> None:
        """Record until it is done or cancelled."""
        try:
            with _simulating:
                if not self.cancel.is_set():
                    setup, replications = self._settings.setup(), self._settings.replications
                    record(setup, replications, self._show, self.cancel)
        except Cancelled:
            pass
        except (Exception, SystemExit) as error:
            ours = isinstance(error, InputError | RunError)
            self.problem = f"The model fails: {type(error).__name__}: " * (not ours) + str(error)
            self._ring()

    def _show(self, recording: Recording) -> None:
        self.seen.clear()
        self.latest = recording
        self._ring()
        if not recording.done:  # a kernel holds the GIL, and would starve the drawing
            self.seen.wait(1)


class Playback:
    """What `SolaraViz` steps and resets: a place among the frames of the recording on the page.

    The place outlasts a change of the settings, so a control shows its effect on the same round.
    """

    session: "Session"

    def __init__(self) -> None:
        self.shown = 1
        # Mesa's playing thread takes one more step after a reset, which must not count.
        self._earlier = set(threading.enumerate()) - {threading.current_thread()}
        self.session.bell.ring()

    @property
    def _recording(self) -> Recording | None:
        scene: Scene = self.session.scene.peek()
        return scene.recording

    def step(self) -> None:
        """Show the next frame, if it is ready."""
        if (recording := self._recording) and threading.current_thread() not in self._earlier:
            self.shown = max(self.shown, min(self.shown + 1, len(recording.frames)))
            self.session.bell.ring()

    @property
    def running(self) -> bool:
        """Whether there are more frames to come."""
        recording = self._recording
        return not (recording and recording.filmed and self.shown >= len(recording.frames))

    @property
    def steps(self) -> int:
        """The round that is shown."""
        recording = self._recording
        return recording.frames[: self.shown][-1].round if recording else 0

    time = steps  # its name from Mesa 3.5 on


class Scene(NamedTuple):
    """What the page shows. A `stale` recording is of earlier settings."""

    recording: Recording | None = None
    shown: int = 1
    stale: bool = True
    problem: str = ""


class Session:
    """The settings, their simulation and the scene. Only events' handlers call its methods."""

    def __init__(self, starts: dict[str, Settings]) -> None:
        self.starts = starts
        self.start = next(iter(starts))
        self.settings: solara.Reactive[Settings] = solara.reactive(starts[self.start])
        self.scene: solara.Reactive[Scene] = solara.reactive(Scene())
        self.bell = Bell(self._refresh)
        # Mesa resets by calling the class, so each page has its own.
        self.playback = solara.reactive(type("Playback", (Playback,), {"session": self})())
        self._simulation = Simulation(self.settings.peek(), self.bell.ring)
        self._refused = ""

    def start_from(self, name: str) -> None:
        """Go to one of the scenario's cells."""
        self.start = name
        self.change(lambda _: self.starts[name])

    def change(self, edit: Callable[[Settings], Settings]) -> None:
        """Edit the settings and simulate them, or else say why not."""
        settings = before = self.settings.peek()
        try:
            settings, self._refused = edit(before), ""
        except InputError as error:
            self._refused = str(error)
        if settings is not before:
            self.stop()
            self._simulation = Simulation(settings, self.bell.ring)
            self.settings.set(settings)
        self._refresh()

    def stop(self) -> None:
        """Stop simulating."""
        self._simulation.cancel.set()
        self._simulation.seen.set()

    def _refresh(self) -> None:
        latest, failure = self._simulation.latest, self._simulation.problem
        recording, shown = latest or self.scene.peek().recording, self.playback.peek().shown
        stale = not latest or bool(failure)
        self.scene.set(Scene(recording, shown, stale, self._refused or failure))
        self._simulation.seen.set()
        force_update()  # of Mesa's count of the steps
