"""Driving a method's panel from Python."""

from hpwidgets.charts.figure import Figure
from hpwidgets.study.blocks import block_html


def on(panel, page):
    """Opens the page, checks its charts against Vega-Lite's schema, and returns the rest."""
    panel.pages.tab.value = page
    panel.pages.task.wait()
    assert all(b.chart().to_dict() for b in panel.pages.shown if isinstance(b, Figure))
    return "".join(block_html(b) for b in panel.pages.shown if not isinstance(b, Figure))
