"""What is sent to one browser, and when.

The browser answers each message, and only a few may be unanswered. So nothing queues on a slow link:
an item waits here, where a newer one takes its place. Pictures go in small pieces, between which
tracks and alerts pass.
"""

import asyncio
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from aiohttp.web import WebSocketResponse

from seadet_ros.console.scene import HEALTH, SITUATION, Item

_PIECE_BYTES = 8192
_MOST_UNANSWERED = 3
"""Of texts, and of pieces. Three pieces take 0.2 s at 1 Mbit/s."""
_BEAT_S, _GONE_S = 0.3, 10.0
"""The page hears something this often. A browser that answers nothing for so long has gone."""


class Viewer:
    def __init__(self, socket: WebSocketResponse, items: Iterable[Item]) -> None:
        self._socket, self._woken = socket, asyncio.Event()
        self._texts: dict[str, Item] = {}
        self._pictures: dict[tuple[str, str], Item] = {}
        """A newer item keeps the older one's turn."""
        self._pieces: deque[bytes] = deque()
        self._unanswered: deque[type] = deque()
        self._answered_at = self._spoken_at = time.monotonic()
        for item in items:
            self.offer(item)

    def offer(self, item: Item) -> None:
        if item.kind in (SITUATION, HEALTH):
            self._texts[item.kind] = item
        else:
            self._pictures[item.kind, item.name] = item
        self._woken.set()

    def note_answer(self) -> None:
        if self._unanswered:
            self._unanswered.popleft()
            self._answered_at = time.monotonic()
            self._woken.set()

    async def send_until_gone(self) -> None:
        with suppress(ConnectionError):
            while time.monotonic() - self._answered_at < _GONE_S:
                await self._send_or_wait()

    async def _send_or_wait(self) -> None:
        self._woken.clear()
        if (message := self._next_text() or self._next_piece()) is None:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _BEAT_S)
        elif isinstance(message, str):
            self._unanswered.append(str)
            await self._socket.send_str(message)
        else:
            self._unanswered.append(bytes)
            await self._socket.send_bytes(message)

    def _next_text(self) -> str | None:
        """With the time that it is sent. The page returns that with a command, to show its age."""
        now_s = time.monotonic()
        if self._unanswered.count(str) >= _MOST_UNANSWERED:
            return None
        if not self._texts and now_s - self._spoken_at < _BEAT_S:
            return None
        self._spoken_at = now_s
        text = self._texts.pop(next(iter(self._texts))).text if self._texts else "null"
        return f"[{now_s:.3f},{text}]"

    def _next_piece(self) -> bytes | None:
        """Its first byte is 1 if it is an item's last. Together they are a line of text and a JPEG."""
        if self._unanswered.count(bytes) >= _MOST_UNANSWERED:
            return None
        if self._pictures and not self._pieces:
            item = self._pictures.pop(next(iter(self._pictures)))
            whole = f"{item.text}\n".encode() + item.jpeg
            self._pieces += (
                whole[at : at + _PIECE_BYTES] for at in range(0, len(whole), _PIECE_BYTES)
            )
        if not self._pieces:
            return None
        piece = self._pieces.popleft()
        return bytes([not self._pieces]) + piece
