"""Running the real command, and a browser to use it with."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = (sys.executable, "-m", "hpwidgets")
BROWSERS = (
    os.getenv("HPWIDGETS_BROWSER", ""),
    *("chromium", "chromium-browser", "google-chrome", "msedge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)


def find_browser():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.05)
    return found


@dataclass
class Server:
    process: subprocess.Popen
    log: Path
    origin: str = ""
    link: str = ""
    token: str = ""

    def output(self):
        return self.log.read_text(encoding="utf-8", errors="replace")

    def app(self, name):
        return f"{self.origin}/voila/render/{name}.ipynb?token={self.token}"

    def kernels(self):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [child] * ("ipykernel_launcher" in child.cmdline())
        return found

    def interrupt(self):
        """Ctrl-C, which Windows cannot send to one process alone."""
        if os.name == "nt":
            for kernel in self.kernels():
                kernel.kill()
            self.process.terminate()
        else:
            self.process.send_signal(signal.SIGINT)
        self.process.wait(30)


@contextmanager
def running(*arguments, command=COMMAND, env=None):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log = Path(folder, "output.txt")
        # Jupyter's own settings and state stay out of the real home folder.
        private = {f"JUPYTER_{name}_DIR": folder for name in ("CONFIG", "DATA", "RUNTIME")}
        private["HPWIDGETS_STUDIES"] = str(Path(folder, "studies"))
        # A shell's background job ignores Ctrl-C, and would pass that on to the server.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*command, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=os.environ | private | (env or {}),
            )
        signal.signal(signal.SIGINT, handler)
        server = Server(process, log)

        def announced():
            assert process.poll() is None, server.output()
            return re.search(
                r"(http://[\d.:]+)/\S*token=(\w{48})(?=.*Ctrl-C)", server.output(), re.DOTALL
            )

        try:
            found = wait_until(announced)
            server.link, server.origin, server.token = found[0], found[1], found[2]
            yield server
        finally:
            if process.poll() is None:
                server.interrupt()


@contextmanager
def launched_browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser())
        yield browser
        browser.close()
