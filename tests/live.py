"""Starts the product as a user does, in processes of its own."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
PASSWORD = "seven green hatchbacks"
PATIENCE_S = 90  # only a failing test waits this long


def wait_for(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return result


class LiveSite:
    def __init__(self, data_dir, settings="carsite.settings", options=()):
        self.options = options
        self.data_dir = data_dir
        self.log = data_dir.with_suffix(".log")
        self.env = os.environ | {
            "CARSITE_DATA_DIR": str(data_dir),
            "DJANGO_SETTINGS_MODULE": settings,
        }

    def __enter__(self):
        with self.log.open("w") as log:
            command_line = self._command_line("serve", "--port", "0", *self.options)
            self.process = subprocess.Popen(command_line, env=self.env, stdout=log, stderr=log)
        try:
            self.url = wait_for(self._announced_url, "the server to start")
        except BaseException:
            self.__exit__()
            raise
        link = re.search(r"http://\S+/join/\S+", self.log.read_text())
        self.admin_link = link and link[0]
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.wait(PATIENCE_S)
        print(self.log.read_text())  # pytest shows it when the test failed

    def manage(self, *arguments):
        """Run a command on this site's data folder."""
        command_line = self._command_line(*arguments)
        return subprocess.run(command_line, env=self.env, capture_output=True, text=True)

    def sign_up(self, page, username="ada"):
        """Follow the printed link, which leaves `page` signed in as the first admin."""
        page.goto(self.admin_link)
        page.fill("[name=username]", username)
        page.fill("[name=password1]", PASSWORD)
        page.fill("[name=password2]", PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.wait_for_url(self.url + "/")

    def _announced_url(self):
        assert self.process.poll() is None, "The server stopped"
        found = re.search(r"Carsite is at (http://\S+)/\s", self.log.read_text())
        return found and found[1]

    def _command_line(self, *arguments):
        return [sys.executable, ROOT / "manage.py", *map(str, arguments)]
