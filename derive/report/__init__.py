"""Reports of a run. `write_report` loads on first use, so that terminal output starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from derive.report.files import PdfError as PdfError
from derive.report.files import ReportError as ReportError

if TYPE_CHECKING:
    from derive.report.write import write_report as write_report
else:

    def __getattr__(name: str) -> Any:
        if name == "write_report":
            return import_module("derive.report.write").write_report
        raise AttributeError(f"module 'derive.report' has no attribute {name!r}")
