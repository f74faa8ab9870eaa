"""Writes mpif.h, and the source of the modules mpi and mpi_f08."""

from pathlib import Path

from .fortran_constants import (
    handle_types,
    legacy_constants,
    modern_constants,
    shared_constants,
    status_fields,
)
from .fortran_interface import interface_block, legacy_interfaces, modern_interfaces, result_type
from .fortran_procedure import Procedure, procedures
from .table import Constant, Table, content_lines

HEAD = "! Tutti's MPI interface for Fortran, generated from its API tables."
PREFIXES = ("MPI", "PMPI")
OPERATORS = {"equal": "==", "unequal": "/="}


def comparison(handle_type: str, operation: str) -> list[str]:
    return [
        f"elemental logical function {operation}_{handle_type}(left, right)",
        f"  type({handle_type}), intent(in) :: left, right",
        f"  {operation}_{handle_type} = left%MPI_VAL {OPERATORS[operation]} right%MPI_VAL",
        "end function",
    ]


def type_definitions(constants: list[Constant]) -> list[str]:
    fields = status_fields(constants)
    lines = ["type, bind(c) :: MPI_Status", *(f"  integer :: {f}" for f in fields), "end type"]
    for name in handle_types(constants):
        lines += [f"type, bind(c) :: {name}", "  integer :: MPI_VAL", "end type"]
        for operation, symbol in OPERATORS.items():
            lines += [f"private :: {operation}_{name}"]
            lines += interface_block(
                f"operator({symbol})", [[f"module procedure {operation}_{name}"]]
            )
    return lines


def all_procedures(tables: list[Table], modern: bool) -> list[Procedure]:
    every = [p for table in tables for f in table.functions for p in procedures(f)]
    return [p for p in every if p.modern == modern]


def module_source(template: Path, abi: Path, constants: list[Constant], tables: list[Table]) -> str:
    """Fills in the lines of the template that read @NAME@."""
    text = template.read_text()
    legacy, modern = all_procedures(tables, modern=False), all_procedures(tables, modern=True)
    parts = {
        "SHARED_CONSTANTS": shared_constants(constants) + read_statements(abi, "both"),
        "TYPES": type_definitions(constants),
        "COMPARISONS": [
            line for t in handle_types(constants) for o in OPERATORS for line in comparison(t, o)
        ],
        "LEGACY_CONSTANTS": legacy_constants(constants) + read_statements(abi, "legacy"),
        "LEGACY_INTERFACES": [line for p in PREFIXES for line in legacy_interfaces(legacy, p)],
        "MODERN_CONSTANTS": modern_constants(constants, text) + read_statements(abi, "modern"),
        "MODERN_INTERFACES": [line for p in PREFIXES for line in modern_interfaces(modern, p)],
    }
    for name, lines in parts.items():
        text = text.replace(f"@{name}@", "\n  ".join(lines))
    return f"{HEAD}\n{text}"


def read_statements(abi: Path, audience: str) -> list[str]:
    rows = [line.split(maxsplit=1) for line in content_lines(abi)]
    return [statement for given, statement in rows if given == audience]


def include_file(abi: Path, constants: list[Constant], tables: list[Table]) -> str:
    """Statements fill columns 7 to 72 and are never continued, which suits both source forms."""
    lines = shared_constants(constants) + read_statements(abi, "both")
    lines += legacy_constants(constants) + read_statements(abi, "legacy")
    for procedure in all_procedures(tables, modern=False):
        if procedure.function.returns:
            names = ", ".join(map(procedure.specific_name, PREFIXES))
            lines += [f"{result_type(procedure.function)} {names}", f"external {names}"]
    return "\n".join([HEAD, *(f"      {line.upper()}" for line in lines), ""])
