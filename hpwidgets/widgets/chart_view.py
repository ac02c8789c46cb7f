"""A chart that draws offline and redraws from its rows alone."""

from typing import Any

import anywidget
import traitlets

from hpwidgets.charts.figure import DATASET, Figure
from hpwidgets.widgets.assets import STATIC, asset, script


class ChartView(anywidget.AnyWidget):
    """Shows a `Figure`, with buttons that download it."""

    _esm = script("chart_view.js")
    _css = asset("chart_view.css")
    title = traitlets.Unicode().tag(sync=True)
    warning = traitlets.Unicode().tag(sync=True)
    spec = traitlets.Dict().tag(sync=True)
    datasets = traitlets.Dict().tag(sync=True)

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.show(figure)
        self.on_msg(self._send_vega)

    def show(self, figure: Figure) -> None:
        with self.hold_sync():
            self.warning = figure.warning
            self.title, self.spec, self.datasets = figure.title, figure.spec, {DATASET: figure.rows}

    def _send_vega(self, *_: Any) -> None:
        self.send("vega", buffers=[(STATIC / "vendor" / "vega.js").read_bytes()])
