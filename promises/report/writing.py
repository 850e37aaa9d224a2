"""Writing a report in one of its three forms."""

import codecs
from collections.abc import Sequence
from typing import IO, cast

from promises.auditing.findings import Audit
from promises.auditing.summary import Summary
from promises.report import tables
from promises.report.page import page
from sheets.writing import write_csv, write_xlsx

FORMS = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html; charset=utf-8",
}


def write_report(out: IO[bytes], audit: Audit, form: str, earlier: Sequence[Summary] = ()) -> None:
    """A CSV holds the promises alone; `write_sheet` writes the other sheets."""
    if form == "csv":
        write_sheet(out, tables.promises(audit))
    elif form == "xlsx":
        sheets = (tables.promises, tables.unpromised, tables.claimants, tables.unread, tables.sentences, tables.notes)
        write_xlsx(out, (sheet(audit) for sheet in sheets))
    else:
        out.writelines(each.encode(errors="replace") for each in page(audit, earlier))


def write_sheet(out: IO[bytes], sheet: tables.Sheet) -> None:
    _, header, rows = sheet
    write_csv(cast(IO[str], codecs.getwriter("utf-8")(out, "replace")), header, rows)
