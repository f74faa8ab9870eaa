"""Writes mpif.h, and the source of the modules mpi and mpi_f08."""

import textwrap
from pathlib import Path

from .fortran_procedure import Procedure, procedures
from .kinds import Family
from .table import Constant, Function, Parameter, Table, content_lines

HEAD = "! Tutti's MPI interface for Fortran, generated from its API tables."
PREFIXES = ("MPI", "PMPI")
KIND_OF_C_TYPE = {
    "MPI_Aint": "MPI_ADDRESS_KIND",
    "MPI_Count": "MPI_COUNT_KIND",
    "MPI_Offset": "MPI_OFFSET_KIND",
}
# The standard's keywords, where C's names differ.
KEYWORDS = {"indx": "index"}
OPERATORS = {"equal": "==", "unequal": "/="}
ADDRESS = "integer(MPI_ADDRESS_KIND)"
TYPE_OF_OPAQUE = {
    "state": ADDRESS,
    "state_out": ADDRESS,
    "state_variable": ADDRESS,
    "int_state": "integer",
    "int_state_out": "integer",
    "old_aint": "integer",
    "ranges": "integer",
    "logical": "logical",
    "boolean": "logical",
    "boolean_out": "logical",
    "seconds": "real(8)",  # not DOUBLE PRECISION, which -fdefault-real-8 would widen
}


def plain_type(kind_name: str, c_type: str) -> str:
    if kind_name in TYPE_OF_OPAQUE:
        return TYPE_OF_OPAQUE[kind_name]
    return f"integer({KIND_OF_C_TYPE[c_type]})" if c_type in KIND_OF_C_TYPE else "integer"


def result_type(function: Function) -> str:
    return plain_type(function.returns, function.return_type)


def keyword(p: Parameter) -> str:
    return KEYWORDS.get(p.name, p.name)


def dimensions(p: Parameter) -> str:
    if p.kind_name == "argvs":
        return f"({p.arguments[0]}, *)"
    is_array = p.length or p.kind_name in ("argv", "commands")
    return "(3, *)" if p.kind_name == "ranges" else "(*)" if is_array else ""


def declare_legacy(p: Parameter, as_pointer: bool) -> list[str]:
    """There are no intents: old programs pass constants and aliases where the standard forbids."""
    name, family = keyword(p), p.kind.family
    if family is Family.CALLBACK:
        return [f"external :: {name}"]
    if family is Family.STRING:
        return [f"character(*) :: {name}{dimensions(p)}"]
    if p.kind_name == "address_out":
        return [f"{'type(c_ptr)' if as_pointer else ADDRESS} :: {name}"]
    declared = plain_type(p.kind_name, p.c_type(False))
    # They also pass scalars and matrices as arrays, and arrays as handles, which are checked at run
    # time anyway. Arrays of addresses stay checked: default integers there are a common mistake.
    unchecked = family in (Family.BUFFER, Family.STATUS, Family.HANDLE) or p.kind_name == "detached"
    if unchecked or (dimensions(p) and declared in ("integer", "logical")):
        return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}", f"type(*) :: {name}(*)"]
    return [f"{declared} :: {name}{dimensions(p)}"]


def modern_type(p: Parameter, large: bool) -> str:
    family = p.kind.family
    if family in (Family.HANDLE, Family.STATUS):
        return f"type({p.kind.c_type})"
    if family is Family.BUFFER:
        return "type(*), dimension(..)"
    if family is Family.STRING:
        return "character(*)"
    if family is Family.CALLBACK:
        return f"procedure({p.arguments[0]})"
    if p.kind_name in ("address_out", "detached"):
        return "type(c_ptr)"
    return plain_type(p.kind_name, p.c_type(large))


def modern_intent(p: Parameter) -> str:
    """Empty for whatever may be a sentinel, or is left alone by some calls."""
    family = p.kind.family
    if p.kind_name in ("address_out", "detached"):
        return "out"
    if family is Family.CALLBACK or p.kind_name.endswith("_out"):
        return ""
    if family is Family.BUFFER:
        return "in" if p.kind_name == "input" else ""
    if p.direction == "out" and (p.length or family in (Family.STATUS, Family.STRING)):
        return ""
    return "inout" if p.direction == "free" else p.direction


def declare_modern(p: Parameter, procedure: Procedure) -> str:
    attributes = [modern_type(p, procedure.function.large)]
    attributes += [f"intent({modern_intent(p)})"] if modern_intent(p) else []
    is_array = p.length and p.direction == "in"
    if procedure.is_asynchronous and (p.kind.family is Family.BUFFER or is_array):
        attributes += ["asynchronous"]
    return f"{', '.join(attributes)} :: {keyword(p)}{dimensions(p)}"


def continued(statement: str) -> list[str]:
    parts = textwrap.wrap(statement, 96, break_long_words=False, subsequent_indent="    ")
    return [f"{part} &" for part in parts[:-1]] + parts[-1:]


def interface_body(procedure: Procedure, prefix: str, as_pointer: bool = False) -> list[str]:
    name = f"{procedure.function.marked(prefix)}_{procedure.name}{'_cptr' if as_pointer else ''}"
    names = [keyword(p) for p in procedure.parameters]
    if procedure.modern:
        lines = [declare_modern(p, procedure) for p in procedure.parameters]
    else:
        lines = [line for p in procedure.parameters for line in declare_legacy(p, as_pointer)]
    if procedure.has_ierror:
        names += ["ierror"]
        lines += [f"integer{', optional, intent(out)' if procedure.modern else ''} :: ierror"]
    what = "function" if procedure.function.returns else "subroutine"
    if procedure.function.returns:
        lines += [f"{result_type(procedure.function)} :: {name}"]
    binding = f' bind(c, name="tutti_{name}")' if procedure.is_bind_c else ""
    head = continued(f"{what} {name}({', '.join(names)}){binding}")
    return [*head, "  import", *(f"  {line}" for line in lines), f"end {what}"]


def interface_block(generic: str, bodies: list[list[str]]) -> list[str]:
    inside = [f"  {line}" for body in bodies for line in body]
    return [f"interface {generic}".strip(), *inside, "end interface"]


def legacy_interfaces(legacy: list[Procedure], prefix: str) -> list[str]:
    lines = []
    for procedure in legacy:
        bodies = [interface_body(procedure, prefix)]
        if procedure.has_pointer_twin:
            bodies += [interface_body(procedure, prefix, as_pointer=True)]
        lines += interface_block(f"{prefix}_{procedure.name}" if len(bodies) > 1 else "", bodies)
    return lines


def overload_key(procedure: Procedure) -> list[str]:
    """Equal for procedures that a generic name cannot tell apart. All the wide kinds are alike."""
    types = [modern_type(p, procedure.function.large) for p in procedure.parameters]
    return [t.replace("ADDRESS", "COUNT") for t in types if not t.startswith("procedure")]


def modern_interfaces(modern: list[Procedure], prefix: str) -> list[str]:
    generics: dict[str, list[Procedure]] = {}
    for procedure in sorted(modern, key=lambda each: each.function.c_name):
        name = procedure.function.c_name
        overloads = generics.get(name.removesuffix("_c"), [])
        if overloads and overload_key(overloads[0]) != overload_key(procedure):
            overloads.append(procedure)
        else:
            generics[name] = [procedure]
    lines = []
    for name, overloads in generics.items():
        generic = f"{overloads[0].function.marked(prefix)}_{name}"
        lines += interface_block(generic, [interface_body(p, prefix) for p in overloads])
    return lines


def parameter(declared: str, name: str, value: object) -> list[str]:
    """In the form that mpif.h needs, where a statement must fit one short line."""
    return [f"{declared} {name}", f"parameter ({name}={value})"]


def signed(text: str) -> int:
    """A handle's 32 bits as an INTEGER."""
    return (int(text, 0) + 2**31) % 2**32 - 2**31


def handle_types(constants: list[Constant]) -> list[str]:
    nulls = [c for c in constants if c.name == f"{c.c_type.upper()}_NULL"]
    return [c.c_type for c in nulls if not c.c_type.startswith("MPI_T_")]


def shared_constants(constants: list[Constant]) -> list[str]:
    """Those that are the same in all three interfaces."""
    values = {c.name: c.value for c in constants}
    lines = [line for kind in KIND_OF_C_TYPE.values() for line in parameter("integer", kind, 8)]
    lines += parameter("integer", "MPI_INTEGER_KIND", 4)
    lines += parameter("integer", "MPI_STATUS_SIZE", values["MPI_F_STATUS_SIZE"])
    for field in ("SOURCE", "TAG", "ERROR"):
        lines += parameter("integer", f"MPI_{field}", int(values[f"MPI_F_{field}"]) + 1)
    for c in constants:
        if c.c_type in ("int", *KIND_OF_C_TYPE) and not c.name.startswith(("MPI_T_", "MPI_F_")):
            # C's longest lengths count the null character.
            value = int(c.value, 0) - c.name.startswith("MPI_MAX_")
            lines += parameter(plain_type("", c.c_type), c.name, value)
    return lines


def features(subarrays: bool) -> list[str]:
    value = ".true." if subarrays else ".false."
    names = ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING")
    return [line for name in names for line in parameter("logical", name, value)]


def predefined_callbacks(constants: list[Constant]) -> list[Constant]:
    return [c for c in constants if "_function" in c.c_type]


def legacy_constants(constants: list[Constant]) -> list[str]:
    types = handle_types(constants)
    handles = [c for c in constants if c.c_type in types]
    lines = [line for c in handles for line in parameter("integer", c.name, signed(c.value))]
    callbacks = [c for c in predefined_callbacks(constants) if not c.name.endswith("_C")]
    return [*lines, *features(subarrays=False), *(f"external {c.name}" for c in callbacks)]


def modern_constants(constants: list[Constant], callback_interfaces: str) -> list[str]:
    types = handle_types(constants)
    lines = [
        f"type({c.c_type}), parameter :: {c.name} = {c.c_type}({signed(c.value)})"
        for c in constants
        if c.c_type in types
    ]
    for c in predefined_callbacks(constants):
        if f"subroutine {c.c_type.rstrip('*')}(" in callback_interfaces:
            lines += [f"procedure({c.c_type.rstrip('*')}) :: {c.name}"]
    return lines + features(subarrays=True)


def comparison(handle_type: str, operation: str) -> list[str]:
    return [
        f"elemental logical function {operation}_{handle_type}(left, right)",
        f"  type({handle_type}), intent(in) :: left, right",
        f"  {operation}_{handle_type} = left%MPI_VAL {OPERATORS[operation]} right%MPI_VAL",
        "end function",
    ]


def type_definitions(constants: list[Constant]) -> list[str]:
    values = {c.name: c.value for c in constants}
    public = {int(values[f"MPI_F_{name}"]): f"MPI_{name}" for name in ("SOURCE", "TAG", "ERROR")}
    fields = [public.get(i, f"internal{i}") for i in range(int(values["MPI_F_STATUS_SIZE"]))]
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
    for function in (p.function for p in all_procedures(tables, modern=False)):
        if function.returns:
            names = ", ".join(f"{prefix}_{function.name}" for prefix in PREFIXES)
            lines += [f"{result_type(function)} {names}", f"external {names}"]
    return "\n".join([HEAD, *(f"      {line.upper()}" for line in lines), ""])
