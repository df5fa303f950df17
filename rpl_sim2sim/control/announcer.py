"""Messages for the operator that can neither hold up the control loop nor end it."""

from __future__ import annotations

import queue
import threading
from contextlib import suppress
from typing import Callable

BACKLOG = 1000
"""While the terminal is stopped, this many messages wait. Later ones are dropped."""


class Announcer:
    """Passes messages on from a thread, since Ctrl-S, a full pipe or a slow SSH link blocks whoever prints."""

    def __init__(self, speak: Callable[[str], None]) -> None:
        self._speak = speak
        self._messages: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._pass_on, daemon=True)
        self._thread.start()

    def say(self, message: str) -> None:
        """Have `message` spoken. Never waits."""
        if self._messages.qsize() < BACKLOG:
            self._messages.put(message)

    def close(self) -> None:
        """Wait until all has been spoken."""
        self._messages.put(None)
        self._thread.join()

    def _pass_on(self) -> None:
        for message in iter(self._messages.get, None):
            with suppress(OSError):
                self._speak(message)
