"""The cells of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from contextlib import suppress
from typing import Any

from engine.evidence.readers.decoding import check_archive
from engine.runtime.errors import InputError

MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')


def read_workbook(data: bytes) -> dict[str, list[list[Any]]]:
    """Each sheet's rows, from its first row and column."""
    from python_calamine import CalamineWorkbook

    try:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_archive(archive)  # an old .xls is no archive
            _check_extent(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            sheet: book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for sheet in book.sheet_names
        }
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # calamine's panics are no `Exception`
        raise InputError(
            "the workbook is damaged, needs a password or is another format; save it as .xlsx"
        ) from error


def _check_extent(workbook: zipfile.ZipFile) -> None:
    """A sheet is read as one full grid, which a stray cell can make huge."""
    for part in workbook.namelist():
        if not part.startswith("xl/worksheets/"):
            continue
        columns, last_row = {b"A"}, b"1"
        for cell in _FILLED_CELL.finditer(workbook.read(part)):
            column, last_row = cell.groups()
            columns.add(column)
        last_column = max(columns, key=_number)
        if _number(last_column) * int(last_row) > MAX_CELLS:
            raise InputError(
                f"a sheet reaches {(last_column + last_row).decode()}, over {MAX_CELLS:,} cells; "
                "clear any stray cell, or save it as CSV"
            )


def _number(column: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
