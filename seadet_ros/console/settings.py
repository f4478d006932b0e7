"""Where the operator's page is served, and the token that guards it."""

import os
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from seadet_ros.errors import InputError
from seadet_ros.resources import state_root
from seadet_ros.settings.declaring import Settings, setting

LOOPBACK = "127.0.0.1"
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class ConsoleSettings(Settings):
    console_address: str = setting(
        "",
        "The address to listen on, such as 0.0.0.0. If it is given, every request needs the token. "
        "If not, only this computer can connect.",
    )
    console_port: int = setting(
        8780,
        "If it is not given and this port is taken, a launch uses the next free one.",
        "",
        (1, 65_535),
    )
    console_token_file: str = setting(
        "", "Holds the token. The default is made at first use, in ~/.local/state/seadet_ros."
    )
    console_source: str = setting(
        "live",
        "What the page says that it shows. A launch fills it in.",
        choices=("live", "simulation", "replay"),
    )

    def listening_socket(self) -> socket.socket:
        host = self.console_address or LOOPBACK
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            return socket.create_server((host, self.console_port), family=family)
        except OSError as error:
            raise InputError(
                f"the console cannot listen on {host}, port {self.console_port}: {error.strerror}"
            ) from error

    def token(self) -> str:
        """It lies in a file, since any node on the network can read a ROS parameter."""
        if not self.console_address:
            return ""
        path = Path(self.console_token_file).expanduser()
        if not self.console_token_file and not (path := state_root() / "console_token").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                print(secrets.token_urlsafe(24), file=file)
        token = path.read_text("utf-8-sig", "replace").strip()
        if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
            raise InputError(
                f"{path} must hold one line of at least {_SHORTEST_TOKEN} ASCII characters"
            )
        return token

    def url(self, token: str) -> str:
        host = self.console_address or LOOPBACK
        if host in ("0.0.0.0", "::"):
            host = socket.gethostname()
        elif ":" in host:
            host = f"[{host}]"
        query = f"?token={quote(token, safe='')}" if token else ""
        return f"http://{host}:{self.console_port}/{query}"
