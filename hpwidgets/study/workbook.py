"""Tables, unrounded, as an xlsx workbook."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence

from openpyxl import Workbook
from openpyxl.styles import Font

from hpwidgets.core.errors import printable
from hpwidgets.study import records, sections
from hpwidgets.study.blocks import Block, Cautions
from hpwidgets.study.nation import Nation
from hpwidgets.study.report import MOST_IN_FULL
from hpwidgets.study.sheets import Number, Sheet
from hpwidgets.study.site import Site, outcomes

_PARTS = (sections.estimates, sections.settings, *sections.RESULTS.values(), sections.score_table)


def workbook(sites: Sequence[Site], nations: Sequence[Nation]) -> bytes:
    """The report's tables, for every site."""
    solved = outcomes(sites)
    found: list[tuple[str, Block]] = [
        ("", block) for nation in nations for block in records.nation_blocks(nation, sites)
    ]
    warned = [[note] for _, block in found if isinstance(block, Cautions) for note in block.items]
    found += [("", Sheet("National cautions", ["Caution"], warned))] * bool(warned)
    found += [("", records.overview(solved))] * (len(solved) > 1)
    for site, outcome in solved:
        result = outcome.consensus
        notes = [*site.outdated, *(result.cautions if result else map(str, outcome.problems))]
        parts = _PARTS if len(solved) <= MOST_IN_FULL else _PARTS[:4]
        blocks = [block for part in parts for block in part(result)] if result else []
        blocks += records.analysis_blocks(site) + (
            records.scoring_blocks(site, site.scoring) if site.scoring else []
        )
        blocks.append(Sheet("Cautions", ["Caution"], [[note] for note in notes]))
        found += [(site.name, block) for block in blocks]
    return xlsx((name, block) for name, block in found if isinstance(block, Sheet))


def xlsx(sheets: Iterable[tuple[str, Sheet]]) -> bytes:
    """From each sheet with its site's name, if any. Sheets of one title go on one page."""
    tables: dict[str, list[dict[str, str | Number]]] = defaultdict(list)
    for site, sheet in sheets:
        lead = {"Site": site} if site else {}
        tables[sheet.title] += [
            {**lead, **dict(zip(sheet.header, row, strict=True))} for row in sheet.rows
        ]

    book = Workbook()
    book.remove(book.worksheets[0])
    for title, lines in tables.items():
        page = book.create_sheet(title)
        header = list(dict.fromkeys(label for record in lines for label in record))
        for column, label in enumerate(header, 1):
            top = page.cell(1, column, printable(label))
            top.data_type = "s"
            top.font = Font(bold=True)
            page.column_dimensions[top.column_letter].width = 32 if column == 1 else 14
            for row, record in enumerate(lines, 2):
                content, cell = record.get(label, ""), page.cell(row, column)
                if isinstance(content, Number):
                    cell.value = content.value
                    cell.number_format = "0.0###%" if content.text.endswith("%") else "General"
                elif content:
                    cell.value = printable(content)
                    cell.data_type = "s"  # Or a name such as "=1+1" would be a formula.
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
