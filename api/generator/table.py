"""Reads the API tables and the ABI's constants."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .kinds import KINDS, Family, Kind

ABIS = ("standard", "mpich", "openmpi")
FLAGS = {"large", "forms", "hinted", "anytime", "variadic", "c_only", "no_f08", "deferred"}
FLAGS |= {"file_errors", "inter", "tool", "extension", "synchronizes"}
ROW = re.compile(r"(\w+)\((.*?)\)((?: [a-z0-9_:]+)*)(?: -> (.+))?")
PARAMETER = re.compile(
    r"(?:(out|inout|free) )?(\w+)(?::(\w+)(?:\((.*?)\))?)?(\?)?(?:\[(.+?)\])?((?:@\w+)*)"
)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind_name: str
    direction: str = "in"
    arguments: tuple[str, ...] = ()
    optional: bool = False
    length: str = ""
    conditions: tuple[str, ...] = ()

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    def c_type(self, large: bool) -> str:
        """The type of one value."""
        if self.kind.family is Family.CALLBACK:
            return f"{self.arguments[0]} *"
        return self.kind.large_type if large and self.kind.large_type else self.kind.c_type

    def declare(self, large: bool) -> str:
        """As it stands in the C prototype."""
        c_type = self.c_type(large)
        const = "const " if self.direction == "in" else ""
        if "{name}" in c_type:
            return c_type.format(name=self.name)
        # Compilers warn of a sentinel that is passed for a parameter in array form.
        if self.kind.family in (Family.STATUS, Family.STRING) or self.kind_name == "weight":
            return f"{const}{c_type} *{self.name}"
        if self.length:
            return f"{const}{c_type} {self.name}[]"
        pointer = "" if self.direction == "in" else "*"
        return f"{c_type}{'' if c_type.endswith('*') else ' '}{pointer}{self.name}"


@dataclass(frozen=True)
class Function:
    name: str  # without MPI_ and _c
    parameters: tuple[Parameter, ...]
    flags: frozenset[str]
    returns: str  # a kind, or empty for an error code
    call: str  # what follows "->", if anything
    api_name: str
    form: str = ""  # an `enum call_form` value, in rows with `forms`
    large: bool = False  # this is the _c form

    @property
    def c_name(self) -> str:
        return self.name + ("_c" if self.large else "")

    @property
    def return_type(self) -> str:
        return KINDS[self.returns].c_type if self.returns else "int"

    @property
    def own_parameters(self) -> tuple[Parameter, ...]:
        """Those of the row, without the ones that its form adds."""
        added = {"CALL_NONBLOCKING": 1, "CALL_PERSISTENT": 1 + ("hinted" in self.flags)}
        return self.parameters[: len(self.parameters) - added.get(self.form, 0)]

    def marked(self, prefix: str) -> str:
        """The prefix as it stands before this name: an extension has MPIX for MPI."""
        return prefix.replace("MPI", "MPIX") if "extension" in self.flags else prefix

    def prototype(self, prefix: str) -> str:
        prefix = self.marked(prefix)
        declared = [parameter.declare(self.large) for parameter in self.parameters]
        declared += ["..."] if "variadic" in self.flags else []
        return f"{self.return_type} {prefix}{self.c_name}({', '.join(declared) or 'void'})"


@dataclass(frozen=True)
class Table:
    name: str
    includes: list[str]
    functions: list[Function]


@dataclass(frozen=True)
class Constant:
    name: str
    c_type: str
    value: str


def split_arguments(text: str) -> list[str]:
    """Splits at the commas outside parentheses."""
    return [part.strip() for part in re.split(r",(?![^(]*\))", text) if part.strip()]


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match or (match[3] or match[2]) not in KINDS:
        raise ValueError(f"bad parameter '{text}'")
    return Parameter(
        name=match[2],
        kind_name=match[3] or match[2],
        direction=match[1] or "in",
        arguments=tuple(split_arguments(match[4] or "")),
        optional=bool(match[5]),
        length=match[6] or "",
        conditions=tuple(match[7].split("@")[1:]),
    )


def parse_row(text: str) -> Function:
    match = ROW.fullmatch(text)
    if not match:
        raise ValueError("bad row")
    words = match[3].split()
    returns = [word.removeprefix("returns:") for word in words if word.startswith("returns:")]
    flags = frozenset(word for word in words if not word.startswith("returns:"))
    if flags - FLAGS:
        raise ValueError(f"unknown flags {sorted(flags - FLAGS)}")
    if set(returns) - KINDS.keys():
        raise ValueError(f"unknown kind to return {returns}")
    if "tool" in flags:
        flags, returns = flags | {"c_only"}, ["int"]
    parameters = tuple(map(parse_parameter, split_arguments(match[2])))
    name = match[1]
    row = Function(name, parameters, flags, "".join(returns), match[4] or "", name.lower())
    return replace(row, name=name.removesuffix("_c"), large=name.endswith("_c"))


def variants(row: Function) -> Iterator[Function]:
    """Every C function that one row stands for."""
    forms = [row]
    if "forms" in row.flags:
        request = Parameter("request", "request", "out")
        hints = [Parameter("info", "info", optional=True)] if "hinted" in row.flags else []
        forms = [
            replace(row, form="CALL_BLOCKING"),
            replace(
                row,
                form="CALL_NONBLOCKING",
                name=f"I{row.name.lower()}",
                parameters=(*row.parameters, request),
            ),
            replace(
                row,
                form="CALL_PERSISTENT",
                name=f"{row.name}_init",
                parameters=(*row.parameters, *hints, request),
            ),
        ]
    for form in forms:
        yield form
        if "large" in row.flags:
            yield replace(form, large=True)


def content_lines(path: Path) -> list[str]:
    """The file's lines without comments, each joined with the indented ones that follow it."""
    text = re.sub(r"#.*", "", path.read_text())
    return [line.strip() for line in re.sub(r"\s*\n +", " ", text).splitlines() if line.strip()]


def read_table(path: Path) -> Table:
    table = Table(path.stem, [], [])
    for line in content_lines(path):
        if line.startswith("include "):
            table.includes.append(line.removeprefix("include "))
            continue
        try:
            table.functions.extend(variants(parse_row(line)))
        except ValueError as error:
            raise SystemExit(f"{path}: {error} in: {line}") from error
    return table


def read_constants(path: Path, abi: str) -> list[Constant]:
    rows = [line.split() for line in content_lines(path)]
    column = 2 + ABIS.index(abi)
    return [Constant(row[0], row[1], row[column]) for row in rows if row[column] != "-"]
