"""One user's server on a JupyterHub: their own lessons in JupyterLab, and the apps.

A hub starts it with `c.Spawner.cmd = ["python", "-m", "hpwidgets.launch.hub"]`.
"""

import shutil
from pathlib import Path

from hpwidgets.launch.apps import APPS, apps_config
from hpwidgets.launch.lab import copy_lessons, lab_config


def main() -> None:
    from jupyterlab.labapp import LabApp

    folder = Path.home()
    copy_lessons(folder / "lessons")
    shutil.copytree(APPS, folder / "apps", dirs_exist_ok=True)
    config = apps_config(idle=3600)
    config.merge(lab_config(folder))
    config.ServerApp.jpserver_extensions = {"jupyterhub": True, "jupyterlab": True, "voila": True}
    LabApp.initialize_server(argv=[], config=config).start()


if __name__ == "__main__":
    main()
