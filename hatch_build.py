"""Builds the web app into the wheel, since no build output is kept in git."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebAppHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # a checkout serves what `npm run build` leaves in the package
            return
        if (npm := shutil.which("npm")) is None:
            raise RuntimeError("Building Treeshelf's web app needs Node 20 or later. Install it.")
        web = Path(self.root, "web")
        if not (web / "node_modules").is_dir():
            subprocess.run([npm, "ci", "--include=dev"], cwd=web, check=True)
        self._built = tempfile.TemporaryDirectory()
        build = [npm, "run", "build", "--", "--outDir", self._built.name, "--emptyOutDir"]
        subprocess.run(build, cwd=web, check=True)
        build_data["force_include"][self._built.name] = "treeshelf/server/static"
