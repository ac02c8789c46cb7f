"""The `hpwidgets` command: start the apps, the lessons or a workshop, or write a report."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from hpwidgets.core.errors import InputError
from hpwidgets.core.resources import __version__
from hpwidgets.launch import startup  # noqa: F401

APPS_PORT, LAB_PORT = 8866, 8888


def _parser() -> argparse.ArgumentParser:
    # With no defaults here, an option is kept whether it comes before or after "lab".
    serving = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    serving.add_argument("--port", type=int, help="the port to listen on")
    serving.add_argument("--no-browser", action="store_true", help="only print the link")
    parser = argparse.ArgumentParser(
        "hpwidgets",
        description="Estimate the size of hidden populations. With no command, start the apps.",
        parents=[serving],
    )
    parser.add_argument("--version", action="version", version=f"hpwidgets {__version__}")
    parser.set_defaults(run=_apps)
    commands = parser.add_subparsers(title="commands")

    lab = commands.add_parser("lab", parents=[serving], help="open the lessons in JupyterLab")
    lab.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("~", "hpwidgets-lessons"),
        help="where your copy is kept (default: hpwidgets-lessons in your home folder)",
    )
    lab.set_defaults(run=_lab)

    site = commands.add_parser("site", help="write the lessons as web pages")
    site.add_argument("folder", type=Path, help="where to write them")
    site.set_defaults(run=_site)

    workshop = commands.add_parser(
        "workshop", parents=[serving], help="serve the apps and panel scoring to a room"
    )
    workshop.add_argument(
        "file", nargs="?", type=Path, help="a table of estimates, or a study file, to score"
    )
    workshop.add_argument(
        "--room",
        type=Path,
        help="the file that keeps the room (default: workshop.sqlite in the studies folder)",
    )
    workshop.add_argument(
        "--host", default="0.0.0.0", help="the address to listen on (default: all)"
    )
    workshop.add_argument(
        "--apps", type=int, default=10, help="how many apps may be open at once (default: 10)"
    )
    workshop.set_defaults(run=_workshop)

    report = commands.add_parser("report", help="write the report of saved work")
    report.add_argument("file", type=Path, help="a .hpstudy file")
    report.add_argument(
        "-o", "--output", type=Path, help="a .docx, .html or .xlsx file (default: FILE with .html)"
    )
    report.add_argument(
        "--recompute",
        nargs="*",
        type=Path,
        metavar="DATA",
        help="compute each result again from these files, and compare",
    )
    report.set_defaults(run=_report)
    return parser


def _apps(options: argparse.Namespace) -> None:
    from hpwidgets.launch.apps import serve_apps
    from hpwidgets.launch.server import choose_address

    address = choose_address(getattr(options, "port", None), APPS_PORT)
    serve_apps(address, open_browser="no_browser" not in options)


def _lab(options: argparse.Namespace) -> None:
    from hpwidgets.launch.lab import copy_lessons, serve_lab
    from hpwidgets.launch.server import choose_address

    address = choose_address(getattr(options, "port", None), LAB_PORT)
    folder = options.folder.expanduser().resolve()
    kept = copy_lessons(folder)
    print(f"Your copy of the lessons is in {folder}")
    for lesson in kept:
        print(f"Kept your {lesson.name}. For a fresh copy, rename it and start again.")
    serve_lab(address, folder, open_browser="no_browser" not in options)


def _site(options: argparse.Namespace) -> None:
    from hpwidgets.launch.site import write_site

    for page in write_site(options.folder.expanduser()):
        print(f"Wrote {page}", flush=True)


def _workshop(options: argparse.Namespace) -> None:
    from hpwidgets.launch.workshop import open_room, serve_workshop

    room = open_room(options.room, options.file)
    serve_workshop(
        room,
        options.host,
        getattr(options, "port", None),
        options.apps,
        open_browser="no_browser" not in options,
    )


def _report(options: argparse.Namespace) -> None:
    from hpwidgets.study.study import Study

    study = Study.load(options.file)
    output = options.output or options.file.with_suffix(".html")
    if output.resolve() == options.file.resolve():
        raise InputError(f"The report would replace {options.file} itself. Name another with -o.")
    print(f"Wrote {study.report(output)}")
    if options.recompute is not None:
        compared = study.recompute(options.recompute)
        print("\n".join(map(str, compared)) or "Every estimate was typed: none can be recomputed.")
        if not all(found.agrees for found in compared):
            raise InputError("Not every result could be confirmed.")


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows code page may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
