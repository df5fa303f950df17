"""Single key presses from the terminal."""

from __future__ import annotations

import os
import re
import select
import termios
import tty
from contextlib import suppress

_ARROWS = {"\x1b[A": "up", "\x1b[B": "down", "\x1b[C": "right", "\x1b[D": "left"}


class Terminal:
    """Gives no keys unless standard input is a terminal with this process in the foreground."""

    def __init__(self) -> None:
        self._saved = None
        with suppress(OSError):
            if os.tcgetpgrp(0) == os.getpgrp():
                self._saved = termios.tcgetattr(0)
                # This also drops what was typed earlier, such as a second Enter after the command.
                tty.setcbreak(0, termios.TCSAFLUSH)

    def keys(self) -> list[str]:
        """The keys typed since the last call, in lower case, with arrows by name. Never waits."""
        if self._saved is None or not select.select([0], [], [], 0)[0]:
            return []
        # An escape sequence is one key, so that its letters are not taken for others.
        keys = re.findall(r"\x1b[\[O][0-9;]*.?|.", os.read(0, 256).decode(errors="ignore"), re.DOTALL)
        return [_ARROWS.get(key.replace("\x1bO", "\x1b["), key.lower()) for key in keys]

    def close(self) -> None:
        """Give the terminal its earlier settings back."""
        if self._saved is not None:
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSAFLUSH, self._saved)
