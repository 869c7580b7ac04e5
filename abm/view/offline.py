"""Importing this keeps Solara from reaching the network.

By default it reports its use, looks up the machine's public address, has the browser load a page
from its makers, and fetches any script that it lacks. In a notebook no setting stops the look-up
or the page, so two of its functions are replaced. That is why its version is pinned.
"""

import solara.checks
import solara.server.settings
import solara.server.telemetry
import solara.settings

solara.settings.main.check_hooks = "off"  # it would warn of the code in Mesa's own page
solara.server.settings.telemetry.mixpanel_enable = False
solara.server.settings.main.mode = "production"
solara.server.telemetry.jupyter_start = lambda: None
solara.checks.should_perform_jupyter_check = lambda: False
