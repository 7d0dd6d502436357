"""Reads LaTeX, Markdown and notebooks: files, then displays, then syntax trees, then claims."""

from .blocks import Directive, Notice
from .documents import (
    Document,
    Submission,
    read_document,
    read_documents,
    read_expression,
    read_text,
)
from .errors import ReadError, Unreadable
from .inference import Proposal, propose_declarations
from .reader import Display
from .scope import Scope
from .sources import SUFFIXES, Source, Span, find_documents

__all__ = [
    "SUFFIXES",
    "Directive",
    "Display",
    "Document",
    "Notice",
    "Proposal",
    "ReadError",
    "Scope",
    "Source",
    "Span",
    "Submission",
    "Unreadable",
    "find_documents",
    "propose_declarations",
    "read_document",
    "read_documents",
    "read_expression",
    "read_text",
]
