"""A program in a terminal, through a tmux server that belongs to one test."""

import contextlib
import re
import shlex
import tempfile
import time
from pathlib import Path

PATIENCE_SECONDS = 30


class Terminal:
    def __init__(self, reckon, socket):
        self.reckon = reckon
        self.socket = socket

    def tmux(self, *arguments):
        return self.reckon.native("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def wait(self, read, accept):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not accept(text := read()):
            assert time.monotonic() < deadline, f"the terminal still shows:\n{text}"
            time.sleep(0.02)
        return text

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, *patterns, absent=None):
        """Waits until the screen matches every pattern and not `absent`, and returns it."""
        return self.wait(
            self.screen,
            lambda text: all(re.search(pattern, text, re.MULTILINE) for pattern in patterns)
            and not (absent and re.search(absent, text, re.MULTILINE)),
        )

    def selected_line(self):
        lines = self.tmux("capture-pane", "-p", "-e").splitlines()
        return re.sub(r"\x1b\[[\d;]*m", "", next((line for line in lines if re.search(r"[\[;]7[m;]", line)), ""))

    def expect_selected(self, pattern):
        return self.wait(self.selected_line, lambda line: re.search(pattern, line))


@contextlib.contextmanager
def open_terminal(reckon, *command):
    """Runs the command at 80x24, then prints its exit status. The socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(reckon, Path(folder) / "socket")
        script = f"{shlex.join(map(str, command))}; echo status $?; read line"
        terminal.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c", script)
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server")
