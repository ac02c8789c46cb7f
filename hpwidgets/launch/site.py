"""The lessons as web pages, to read with no Python and no network.

A cell that draws a chart describes it under "alt" in its metadata, for those who cannot see it.
"""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader
from latex2mathml.converter import convert
from nbclient import NotebookClient
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

from hpwidgets.core.errors import InputError
from hpwidgets.core.resources import NOTEBOOKS
from hpwidgets.launch.server import base_config

_START = "00_start"
_TEMPLATES = Path(__file__).parent / "jupyter" / "voila" / "templates" / "hpwidgets"


class _Renderer(IPythonRenderer):
    """Browsers draw MathML themselves, so the pages need no script."""

    def inline_math(self, body: str) -> str:
        return convert(body)

    def block_math(self, body: str) -> str:
        return convert(body, display="block")


def _page_name(lesson: str) -> str:
    return "index.html" if lesson == _START else f"{lesson}.html"


def _output_html(output: Any, alt: str) -> str:
    data = output.get("data", {})
    if "application/vnd.jupyter.widget-view+json" in data:
        return (
            "<p><em>This part is interactive. To use it, run <code>hpwidgets lab</code>.</em></p>"
        )
    if svg := data.get("image/svg+xml"):
        source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        return f'<img src="{source}" alt="{escape(alt)}">'
    text = output.text if output.get("name") == "stdout" else data.get("text/plain", "")
    return str(data.get("text/html") or f"<pre>{escape(text)}</pre>" * bool(text))


def _parts(notebook: Any) -> Iterator[str]:
    config = base_config()
    config.KernelManager.merge(config.MappingKernelManager)
    with TemporaryDirectory() as scratch:
        place = {"metadata": {"path": scratch}}
        NotebookClient(notebook, timeout=900, resources=place, config=config).execute()
    markdown = MarkdownWithMath(renderer=_Renderer(escape=False, exclude_anchor_links=True))
    for cell in notebook.cells:
        text = f"```python\n{cell.source}\n```" if cell.cell_type == "code" else cell.source
        yield markdown.render(
            re.sub(r"\]\((\w+)\.ipynb\)", lambda m: f"]({_page_name(m[1])})", text)
        )
        alt = cell.metadata.get("alt", "The chart that the code above draws")
        if shown := "".join(_output_html(output, alt) for output in cell.get("outputs", [])):
            yield f'<div class="output" tabindex="0">{shown}</div>'


def write_site(folder: Path, lessons: Sequence[Path] = ()) -> Iterator[Path]:
    """Runs each lesson, and gives its page once that is written."""
    lessons = lessons or sorted(NOTEBOOKS.glob("*.ipynb"))
    names = [_page_name(lesson.stem) for lesson in lessons]
    template = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True).get_template(
        "lesson.html"
    )
    colours = HtmlFormatter(style="xcode").get_style_defs(".highlight")
    for lesson, name, following in zip(lessons, names, [*names[1:], ""], strict=True):
        notebook = nbformat.read(lesson, as_version=4)
        title = notebook.cells[0].source.partition("\n")[0].lstrip("# ")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            page = template.render(
                parts=_parts(notebook), page_title=title, following=following, colours=colours
            )
            (folder / name).write_text(page, encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"{folder} cannot be written ({error.strerror}). Name another folder."
            ) from None
        yield folder / name
