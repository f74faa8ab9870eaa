"""Writes the C entry points, and the prototypes of the hand-written functions that they call."""

import re
from dataclasses import dataclass, field

from .kinds import KINDS, Check, Family
from .table import Function, Parameter, Table, split_arguments

HEAD = "/* Generated from the API tables. */"
LENGTHS = {
    "peers": "comm_->peer_count",
    "ranks": "comm_->size",
    "in_neighbors": "comm_indegree(comm_)",
    "out_neighbors": "comm_outdegree(comm_)",
}
CONDITIONS = {
    "root": "argument_is_own_root(root, comm_)",
    "leaf": "root != MPI_ROOT && root != MPI_PROC_NULL",
    "active": "root != MPI_PROC_NULL",
    "leader": "local_comm_->rank == local_leader",
    "op": "op != MPI_NO_OP",
}


@dataclass
class Passing:
    """How one parameter gets from the entry point to the hand-written function and back."""

    argument: str
    declaration: str  # in the hand-written function's prototype
    variables: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # run after a successful call
    cleanup: list[str] = field(default_factory=list)


def fail_if(wrong: str, error: str) -> str:
    return f"ENTRY_FAIL_IF({wrong}, {error});"


def run_check(check: Check | None, name: str, value: str) -> list[str]:
    if not check:
        return []
    return [fail_if(check.wrong.format(value=value), check.error.format(name=name, value=value))]


def length_of(p: Parameter) -> str:
    return LENGTHS.get(p.length, p.length)


def pointer_check(p: Parameter) -> list[str]:
    if p.optional or p.length == "*":
        return []
    wrong = f"!{p.name} && {length_of(p)} > 0" if p.length else f"!{p.name}"
    return [fail_if(wrong, f'argument_null("{p.name}")')]


def for_each_element(p: Parameter, lines: list[str]) -> list[str]:
    if not lines or p.length == "*":
        return []
    return [f"for (int64_t i = 0; i < {length_of(p)}; i++) {{", *indent(lines), "}"]


def element_name(p: Parameter) -> str:
    return f'argument_element("{p.name}", i)'


def indent(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def pass_integer(p: Parameter, large: bool) -> Passing:
    varies = bool(p.kind.large_type)
    passing = Passing(p.name, p.declare(large))
    if p.length:
        passing.checks = pointer_check(p)
        if p.direction == "in":
            element = run_check(p.kind.check, element_name(p), f"{p.name}[i]")
            passing.checks += for_each_element(p, element)
        if varies:
            passing.argument = f"INTEGERS({p.name})"
            passing.declaration = f"struct integers {p.name}"
    elif p.direction == "in":
        passing.checks = run_check(p.kind.check, f'"{p.name}"', p.name)
        if varies:
            passing.declaration = f"int64_t {p.name}"
    else:
        passing.checks = pointer_check(p)
        if varies:
            passing.argument, passing.declaration = f"&{p.name}_", f"int64_t *{p.name}"
            passing.variables = [f"int64_t {p.name}_ = 0;"]
            narrowed = f"argument_narrow({p.name}_)" if p.c_type(large) == "int" else f"{p.name}_"
            passing.results = [f"*{p.name} = {narrowed};"]
        if p.direction == "inout":
            passing.checks += run_check(p.kind.check, f'"{p.name}"', f"*{p.name}")
            passing.checks += [f"{p.name}_ = *{p.name};"] if varies else []
    return passing


def look_up(p: Parameter, name: str, handle: str, target: str) -> list[str]:
    kind = p.kind
    wrong = f"!{target} && {handle} != {kind.null}" if p.optional else f"!{target}"
    error = f"argument_bad_handle({kind.handle_kind}, {name}, HANDLE_BITS({handle}))"
    return [
        f"{target} = handle_find({kind.handle_kind}, HANDLE_BITS({handle}));",
        fail_if(wrong, error),
        *run_check(kind.check, name, target),
    ]


def pass_handle_array(p: Parameter) -> Passing:
    passing = Passing(p.name, p.declare(False), checks=pointer_check(p))
    pointer, objects = f"struct {p.kind.object} *", f"{p.name}_"
    if p.direction == "out":
        return passing
    if p.kind.object == "request":
        # Too hot to copy. The hand-written code looks each one up again.
        element = look_up(p, element_name(p), f"{p.name}[i]", objects)
        passing.variables = [f"{pointer}{objects} = NULL;"]
        passing.checks += for_each_element(p, element)
        return passing
    passing.argument, passing.declaration = objects, f"{pointer}const *{p.name}"
    passing.variables = [f"{pointer}*{objects} = NULL;"]
    passing.checks += [f"{objects} = memory_array({length_of(p)}, sizeof(void *));"]
    element = look_up(p, element_name(p), f"{p.name}[i]", f"{objects}[i]")
    passing.checks += for_each_element(p, element)
    passing.cleanup = [f"free({objects});"]
    return passing


def pass_handle(p: Parameter) -> Passing:
    if p.length:
        return pass_handle_array(p)
    kind, name, found = p.kind, f'"{p.name}"', f"{p.name}_"
    passing = Passing(found, f"struct {kind.object} *{p.name}")
    passing.variables = [f"struct {kind.object} *{found} = NULL;"]
    if p.direction == "in":
        passing.checks = look_up(p, name, p.name, found)
        return passing
    passing.checks = [fail_if(f"!{p.name}", f"argument_null({name})")]
    if p.direction == "out":
        passing.argument, passing.declaration = f"&{found}", f"struct {kind.object} **{p.name}"
        given = f"HANDLE_AS({kind.c_type}, object_give((struct object *){found}))"
        passing.results = [f"*{p.name} = {found} ? {given} : {kind.null};"]
        passing.cleanup = [f"if (UNLIKELY(code) && {p.name})", f"    *{p.name} = {kind.null};"]
        return passing
    passing.checks += look_up(p, name, f"*{p.name}", found)
    if p.direction == "inout" and kind.object in ("request", "message"):
        passing.argument, passing.declaration = p.name, p.declare(False)
    if p.direction == "free":
        passing.results = [f"object_take_back((struct object *){found});"]
        passing.results += [f"*{p.name} = {kind.null};"]
    return passing


def pass_buffer(p: Parameter) -> Passing:
    passing = Passing(p.name, p.declare(False))
    if p.arguments:
        count, datatype = p.arguments
        described = f"{p.name}, {count}, {datatype}_"
        error = f'argument_bad_buffer("{p.name}", {described})'
        passing.checks = [fail_if(f"argument_is_bad_buffer({described})", error)]
    return passing


def pass_status(p: Parameter) -> Passing:
    ignore = "MPI_STATUSES_IGNORE" if p.length else "MPI_STATUS_IGNORE"
    passing = Passing(p.name, p.declare(False))
    if p.direction == "out":
        passing.argument = f"{p.name} == {ignore} ? NULL : {p.name}"
    else:
        wrong = f"argument_is_no_status({p.name})"
        passing.checks = [fail_if(wrong, f'argument_null("{p.name}")')]
    return passing


def pass_parameter(p: Parameter, large: bool) -> Passing:
    family = p.kind.family
    if family is Family.INTEGER:
        return pass_integer(p, large)
    if family is Family.HANDLE:
        return pass_handle(p)
    if family is Family.BUFFER:
        return pass_buffer(p)
    if family is Family.STATUS:
        return pass_status(p)
    is_target = family in (Family.STRING, Family.CALLBACK) or p.kind_name.endswith("_out")
    checks = pointer_check(p) if is_target or p.length or p.direction != "in" else []
    return Passing(p.name, p.declare(large), checks=checks)


def check_order(p: Parameter) -> int:
    """Parameters are checked after those that their own checks read, or that hear of errors."""
    if p.kind.object in ("comm", "win", "session") and p.direction != "out":
        return 0
    if p.kind_name in ("root", "errhandler"):
        return 1
    if p.kind.family is Family.BUFFER:
        return 4
    return 3 if p.length else 2


def when_significant(p: Parameter, lines: list[str]) -> list[str]:
    if not p.conditions or not lines:
        return lines
    tests = [CONDITIONS.get(c, f"{c} != MPI_IN_PLACE") for c in p.conditions]
    return [f"if ({' && '.join(tests)}) {{", *indent(lines), "}"]


def call_expression(function: Function, passed: dict[str, str]) -> str:
    everything = [passed[p.name] for p in function.own_parameters]
    if function.form:
        everything += [function.form, passed.get("request", "NULL")]
    if function.call == "nothing":
        return "MPI_SUCCESS"
    match = re.fullmatch(r"(\w+)\((.*)\)", function.call or f"api_{function.api_name}(...)")
    if not match:
        raise SystemExit(f"{function.name}: bad call '{function.call}'")
    meanings = passed | {"...": ", ".join(everything), "LARGE": str(function.large).lower()}
    arguments = ", ".join(meanings.get(a, a) for a in split_arguments(match[2]))
    call = f"{match[1]}({arguments})"
    if "inter" in function.flags:
        return f"UNLIKELY(comm_is_inter(comm_)) ? {match[1]}_inter({arguments}) : {call}"
    return call


def error_target(function: Function) -> str:
    """The object whose error handler hears of a failure."""
    for p in function.parameters:
        if p.kind_name == "file":
            return f"file_error_target({'NULL' if p.direction == 'out' else f'{p.name}_'})"
    if "file_errors" in function.flags:
        return "file_error_target(NULL)"
    for p in function.parameters:
        if p.kind.object in ("comm", "win", "session") and p.direction != "out":
            return f"(struct object *){p.name}_"
    kinds = {(p.direction, p.kind.object): p for p in function.parameters}
    made = kinds.get(("out", "comm")) or kinds.get(("out", "session"))
    if made and ("in", "errhandler") in kinds:
        return f"ENTRY_STAND_IN({made.kind.null}, errhandler_)"
    return "NULL"


def note_buffers(function: Function) -> list[str]:
    buffers = [p.name for p in function.parameters if p.kind.family is Family.BUFFER][:2]
    names = "".join(f"{name}\\0" for name in [f"MPI_{function.c_name}", *buffers])
    return [f'entry_note_buffer("{names}", {i}, {name});' for i, name in enumerate(buffers)]


def excuse_null_types(passings: dict[Parameter, Passing]) -> None:
    """MPICH lets an empty buffer have no datatype, and programs rely on that."""
    counts = {
        p.arguments[1]: p.arguments[0]
        for p in passings
        if p.kind.family is Family.BUFFER and p.arguments
    }
    for p, passing in passings.items():
        if p.name in counts:
            is_excused = f"UNLIKELY(!{p.name}_) && {p.name} == {p.kind.null} && !{counts[p.name]}"
            passing.checks[1:1] = [f"if ({is_excused})", f"    {p.name}_ = datatype_byte;"]


def datatype_of(buffer: Parameter, function: Function) -> Parameter | None:
    """The parameter that describes a buffer, or any other buffer that has no datatype."""
    side = buffer.name[:4]
    names = buffer.arguments[1:] or (f"{side}type", f"{side}types", "datatype")
    return next((p for p in function.parameters if p.name in names), None)


def choose_twins(function: Function) -> list[str]:
    """A buffer on a GPU goes on with its datatype's twin; see src/datatype/twin.h."""
    lines = []
    for p in function.parameters:
        if p.kind_name in ("input", "output") and (types := datatype_of(p, function)):
            one = f"{types.name}_ = twin_for({types.name}_, {p.name});"
            each = f"twins_for({types.name}_, {length_of(types)}, {p.name});"
            lines += when_significant(p, [each if types.length else one])
    return ["if (driver_may_be_loaded()) {", *indent(lines), "}"] if lines else []


def checked_body(function: Function) -> list[str]:
    passings = {p: pass_parameter(p, function.large) for p in function.parameters}
    excuse_null_types(passings)
    call = call_expression(function, {p.name: v.argument for p, v in passings.items()})
    lines = [line for passing in passings.values() for line in passing.variables]
    enter = "entry_begin_anytime" if "anytime" in function.flags else "entry_begin"
    name = function.marked("MPI_") + function.c_name
    lines += [f'int code = {enter}("{name}");', fail_if("code", "code")]
    lines += note_buffers(function)
    for p in sorted(passings, key=check_order):
        lines += when_significant(p, passings[p].checks)
    lines += choose_twins(function)
    if function.call:
        lines += [f"(void){p.name};" for p in passings if not passings[p].checks]
    lines += [f"code = {call};", fail_if("code", "code")]
    lines += [line for passing in passings.values() for line in passing.results]
    lines += ["done:"]
    lines += [line for passing in passings.values() for line in passing.cleanup]
    return [*lines, f"return entry_end(code, {error_target(function)});"]


def tool_body(function: Function) -> list[str]:
    """The tool interface has handles and codes of its own, and calls no error handler."""
    names = [p.name for p in function.parameters]
    lines = [f"(void){name};" for name in names]
    lines += ["int code;", "call_lock();"]
    if "anytime" not in function.flags:
        lines += [fail_if("!tool_users", "MPI_T_ERR_NOT_INITIALIZED")]
    for p in function.parameters:
        is_pointer = p.direction != "in" or p.kind.family in (Family.STRING, Family.BUFFER)
        if is_pointer and not p.optional:
            wrong = f"!{p.name} && {p.length} > 0" if p.length else f"!{p.name}"
            lines += [fail_if(wrong, "MPI_T_ERR_INVALID")]
    call = call_expression(function, {name: name for name in names})
    lines += [f"code = {call};", fail_if("code", "code")]
    return [*lines, "done:", "call_unlock();", "return code;"]


def entry_points(function: Function) -> list[str]:
    name = function.c_name
    names = [p.name for p in function.parameters]
    profiled = function.marked("PMPI_") + name
    site: list[str] = []
    if "tool" in function.flags:
        body = tool_body(function)
    elif function.returns:
        body = [f"return {call_expression(function, {n: n for n in names})};"]
    else:
        body = checked_body(function)
        site = ["this_call.site = __builtin_return_address(0);"]
    return [
        function.prototype("entry_"),
        *["{", *indent(body), "}"],
        function.prototype("PMPI_"),
        *["{", *indent([*site, f"return entry_{name}({', '.join(names)});"]), "}"],
        f'{function.prototype("MPI_")} __attribute__((weak, alias("{profiled}")));',
        "",
    ]


def entry_source(table: Table) -> str:
    includes = ['"entry/entry.h"', *table.includes]
    lines = [HEAD, *(f"#include {header}" for header in includes), ""]
    for function in table.functions:
        lines += entry_points(function)
    return "\n".join(lines)


def api_prototype(function: Function, suffix: str = "") -> str:
    if function.returns:
        declared = [p.declare(False) for p in function.parameters]
    else:
        declared = [pass_parameter(p, False).declaration for p in function.own_parameters]
    if function.form:
        declared += ["enum call_form form", "struct request **request"]
    name = f"api_{function.api_name}{suffix}"
    return f"{function.return_type} {name}({', '.join(declared) or 'void'});"


def api_header(tables: list[Table]) -> str:
    functions = [f for table in tables for f in table.functions]
    objects = sorted({kind.object for kind in KINDS.values() if kind.object})
    lines = [HEAD, "#ifndef API_H", "#define API_H", '#include "base/call.h"']
    lines += ['#include "base/integers.h"', "#include <mpi.h>"]
    lines += [f"struct {name};" for name in objects]
    lines += dict.fromkeys(api_prototype(f) for f in functions if not f.call)
    lines += dict.fromkeys(api_prototype(f, "_inter") for f in functions if "inter" in f.flags)
    lines += [f"{f.prototype('entry_')};" for f in functions]
    return "\n".join([*lines, "#endif", ""])
