"""Declares the ABI's constants in Fortran."""

from .fortran_interface import KIND_OF_C_TYPE, plain_type
from .table import Constant

STATUS_FIELDS = ("MPI_SOURCE", "MPI_TAG", "MPI_ERROR")


def parameter(declared: str, name: str, value: object) -> list[str]:
    """In the form that mpif.h needs, where a statement must fit one short line."""
    return [f"{declared} {name}", f"parameter ({name}={value})"]


def signed(text: str) -> int:
    """A handle's 32 bits as an INTEGER."""
    return (int(text, 0) + 2**31) % 2**32 - 2**31


def handle_types(constants: list[Constant]) -> list[str]:
    nulls = [c for c in constants if c.name == f"{c.c_type.upper()}_NULL"]
    return [c.c_type for c in nulls if not c.c_type.startswith("MPI_T_")]


def status_fields(constants: list[Constant]) -> list[str]:
    """The name of each integer of a status."""
    values = {c.name: c.value for c in constants}
    public = {int(values[f"MPI_F_{name.removeprefix('MPI_')}"]): name for name in STATUS_FIELDS}
    return [public.get(i, f"internal{i}") for i in range(int(values["MPI_F_STATUS_SIZE"]))]


def shared_constants(constants: list[Constant]) -> list[str]:
    """Those that are the same in all three interfaces."""
    status = status_fields(constants)
    lines = [line for kind in KIND_OF_C_TYPE.values() for line in parameter("integer", kind, 8)]
    lines += parameter("integer", "MPI_INTEGER_KIND", 4)
    lines += parameter("integer", "MPI_STATUS_SIZE", len(status))
    for field in STATUS_FIELDS:
        lines += parameter("integer", field, status.index(field) + 1)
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
