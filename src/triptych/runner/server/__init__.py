"""`triptych serve`: the built book, with forms that run, as an extension of Jupyter Server.

The token and the checks on host and origin are Jupyter Server's. `triptych.json` switches the
extension on in any Jupyter server of this environment.

`app` is the extension, and `handlers` its addresses. `folder` guards the served folder, and
`uploads` adds to it. `jobs` queues the runs, each in a process whose program is `job`. `run.js` is
added to every page.
"""

from typing import Any


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from triptych.runner.server.app import Triptych

    return [{"module": Triptych.__module__, "app": Triptych}]
