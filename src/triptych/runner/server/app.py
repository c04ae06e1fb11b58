"""The extension, and the server that `triptych serve` starts for it alone."""

import asyncio
import secrets
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_server.auth import Authorizer
from jupyter_server.extension.application import ExtensionApp
from jupyter_server.serverapp import ServerApp
from traitlets.config import Config

from triptych import InputError
from triptych.runner.server import handlers
from triptych.runner.server.folder import ServedFolder
from triptych.runner.server.jobs import Jobs

_USUAL_PORT = 8877


class Triptych(ExtensionApp):
    """Serves the book under `triptych/`, and runs its chapters in the server's root folder."""

    name = handlers.RESOURCE
    extension_url = f"/{name}/"

    def initialize_settings(self) -> None:
        assert self.serverapp
        root = Path(self.serverapp.root_dir).resolve()
        self.jobs = Jobs(root)
        self.settings[handlers.SERVED] = handlers.Served(folder=ServedFolder(root), jobs=self.jobs)

    def initialize_handlers(self) -> None:
        self.handlers.extend(handlers.ROUTES)

    def current_activity(self) -> bool:
        """Keep a server that stops when idle, as Binder's does, from stopping during a run."""
        return bool(self.jobs.unfinished())

    async def stop_extension(self) -> None:
        await asyncio.to_thread(self.jobs.close)


class _BookOnly(Authorizer):
    """Shuts Jupyter's own files, kernels and terminals, which would get round the guards."""

    def is_authorized(self, handler: Any, user: Any, action: str, resource: str) -> bool:
        return resource == handlers.RESOURCE


class _OwnServer(ServerApp):
    """Ignores the reader's Jupyter settings, which may open it to others, and changes none."""

    @property
    def config_file_paths(self) -> list[str]:
        return []

    def migrate_config(self) -> None:
        pass


def serve(port: int | None, *, open_browser: bool, announce: Callable[[str], None]) -> None:
    """Serve the current folder on loopback until interrupted. `announce` is given the address."""
    token = secrets.token_hex(24)
    config = Config()
    config.IdentityProvider.token = token
    config.ServerApp.ip = "127.0.0.1"
    config.ServerApp.port = _USUAL_PORT if port is None else port
    config.ServerApp.port_retries = 50 if port is None else 0
    config.ServerApp.root_dir = str(Path.cwd())
    config.ServerApp.open_browser = open_browser
    config.ServerApp.authorizer_class = _BookOnly
    config.ServerApp.allow_unauthenticated_access = False
    config.ServerApp.allow_root = True  # as in a container
    config.ServerApp.answer_yes = True  # One Ctrl-C stops it.
    config.Application.log_level = "ERROR"
    with TemporaryDirectory(ignore_cleanup_errors=True) as private:
        server = _OwnServer.instance(
            config=config, runtime_dir=private, jpserver_extensions={__package__: True}
        )
        try:
            server.initialize([], find_extensions=False, starter_extension=Triptych.name)
        except SystemExit:
            raise InputError("That port cannot be used. Give another with --port.") from None
        address = f"http://{server.ip}:{server.port}{Triptych.extension_url}?token={token}"
        server.io_loop.add_callback(announce, address)  # once it is listening
        try:
            server.start()
        finally:
            server.web_app.settings[handlers.SERVED].jobs.close()
