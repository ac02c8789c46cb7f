"""The report as a Word document: real headings and tables, with the charts as pictures."""

import io
from collections.abc import Sequence

from docx import Document
from docx.document import Document as Word
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Length, Pt

from hpwidgets.charts.figure import Figure
from hpwidgets.core.errors import printable
from hpwidgets.study.blocks import Block, Cautions, Heading, Statement
from hpwidgets.study.sheets import Number, Sheet

_WIDEST_INCHES, _PIXELS_AN_INCH, _SHARPNESS = 6.5, 100, 2


def report_docx(blocks: Sequence[Block]) -> bytes:
    document = Document()
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.core_properties.author = document.core_properties.comments = ""
    document.styles["Light List"].font.size = Pt(8)
    for block in blocks:
        match block:
            case Heading():
                document.add_heading(printable(block.text), block.level - 1)
            case Statement():
                document.add_paragraph().add_run(printable(block.text)).bold = True
            case Cautions():
                for caution in block.items:
                    document.add_paragraph(printable(caution), "List Bullet")
            case Sheet():
                _add_table(document, block)
            case Figure():
                _add_picture(document, block)
            case str():
                document.add_paragraph(printable(block))
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _widths(texts: Sequence[Sequence[str]]) -> list[Length]:
    """Each column has room for its longest word, and long sentences get more."""
    wanted = [
        4 + min(max(map(len, " ".join(column).split()), default=0), 14) + max(map(len, column)) / 5
        for column in zip(*texts, strict=True)
    ]
    return [Inches(_WIDEST_INCHES * width / sum(wanted)) for width in wanted]


def _add_table(document: Word, sheet: Sheet) -> None:
    document.add_paragraph(printable(sheet.title), "Caption").paragraph_format.keep_with_next = True
    lines = [sheet.header, *sheet.rows]
    texts = [[printable(c if isinstance(c, str) else c.text) for c in line] for line in lines]
    table, widths = document.add_table(len(lines), len(sheet.header), "Light List"), _widths(texts)
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for number, row in enumerate(table.rows):
        for column, cell in enumerate(row.cells):
            cell.width, paragraph = widths[column], cell.paragraphs[0]
            paragraph.add_run(texts[number][column])
            paragraph.paragraph_format.keep_with_next = number == 0 or None
            if isinstance(lines[number or -1][column], Number):
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    document.add_paragraph()


def _add_picture(document: Word, chart: Figure) -> None:
    png = chart.png(_SHARPNESS)
    inches = int.from_bytes(png[16:20]) / _SHARPNESS / _PIXELS_AN_INCH
    picture = document.add_picture(io.BytesIO(png), Inches(min(inches, _WIDEST_INCHES)))
    picture._inline.docPr.set("descr", printable(chart.title))
