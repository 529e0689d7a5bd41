"""A report while it is being written."""

from typing import Any

from storage.records.base import Record


class ReportDraft(Record):
    """The sections that have passed their checks so far, in their final order."""

    kind = "report_draft"
    id: str = "report_draft"
    report: dict[str, Any]  # a `Report`, as JSON data
