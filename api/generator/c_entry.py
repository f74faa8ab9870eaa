"""Writes the C entry points, and the prototypes of the hand-written functions that they call."""

import re

from .c_common import (
    HEAD,
    NOTE_SITE,
    check_order,
    indent,
    language_mark,
    length_of,
    when_significant,
)
from .c_passing import Passing, fail_if, pass_parameter
from .kinds import KINDS, Family
from .table import Function, Parameter, Table, split_arguments

ANY_THREAD = {"Query_thread", "Is_thread_main"}

# A call with a parameter of one of these kinds is not local, unless its name says so.
SHARED_KINDS = {"dest", "source", "request", "message", "win", "file"}
LOCAL_ENDINGS = ("_attr", "_errhandler", "_get_name", "_set_name", "_get_group", "_get_parent")
NOT_LOCAL = {"Finalize", "Session_finalize", "Open_port", "Close_port"}
NOT_LOCAL |= {"Comm_revoke", "Comm_agree"}
NOT_LOCAL |= {"Publish_name", "Unpublish_name", "Lookup_name", "Buffer_detach", "Buffer_flush"}
NOT_LOCAL |= {f"{k}_{verb}_buffer" for k in ("Comm", "Session") for verb in ("detach", "flush")}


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
    if "synchronizes" in function.flags:
        return f"window_outcome(win_, {call})"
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


def choose_device_types(function: Function) -> list[str]:
    """A buffer on a GPU goes on with its datatype's device type; see src/datatype/device_type.h."""
    lines = []
    for p in function.parameters:
        if p.kind_name in ("input", "output") and (types := datatype_of(p, function)):
            one = f"{types.name}_ = device_type_for({types.name}_, {p.name});"
            each = f"device_types_for({types.name}_, {length_of(types)}, {p.name});"
            lines += when_significant(p, [each if types.length else one])
    return ["if (driver_may_be_loaded()) {", *indent(lines), "}"] if lines else []


def is_local(function: Function) -> bool:
    """Whether the call involves no other process, and no open file."""
    if function.form or function.name in NOT_LOCAL:
        return False
    if function.name.endswith(LOCAL_ENDINGS):
        return True
    return not any(
        p.kind_name in SHARED_KINDS or (p.kind.object == "comm" and p.direction != "in")
        for p in function.parameters
    )


def scope_of(function: Function) -> str:
    if "anytime" in function.flags:
        return "ENTRY_ANYTIME"
    if function.name in ANY_THREAD:
        return "ENTRY_ANY_THREAD"
    if is_local(function):
        return "ENTRY_LOCAL"
    frees = any(p.direction == "free" for p in function.parameters)
    return "ENTRY_ENDING" if frees or function.name == "Finalize" else "ENTRY_COMMUNICATING"


def refuse_call(function: Function) -> list[str]:
    """While MPI is open, even a call that may not begin has its own object's error handler."""
    targets = [p for p in function.parameters if check_order(p) == 0 and p.direction == "in"]
    found = [
        f"{p.name}_ = world_is_open() ? handle_find({p.kind.handle_kind}, HANDLE_BITS({p.name}))"
        " : NULL;"
        for p in targets[:1]
    ]
    return ["if (UNLIKELY(code)) {", *indent([*found, "goto done;"]), "}"]


def skip_in_child(function: Function) -> list[str]:
    """What a forked child frees stays its parent's."""
    freed = [p for p in function.parameters if p.direction == "free"]
    if not freed or scope_of(function) != "ENTRY_ENDING":
        return []
    forget = [f"*{p.name} = {p.kind.null};" for p in freed]
    return ["if (UNLIKELY(world_is_forked)) {", *indent([*forget, "goto done;"]), "}"]


def name_objects(function: Function) -> list[str]:
    """Tells the call what to pin. A request or a message belongs to one call at a time."""
    named = [
        f"(struct object *){p.name}_"
        for p in function.parameters
        if p.kind.object not in ("", "request", "message") and p.direction != "out" and not p.length
    ]
    lines = [f"this_call.objects[{i}] = {found};" for i, found in enumerate(named)]
    check = f'_Static_assert({len(named)} <= CALL_MOST_OBJECTS, "too many objects");'
    return [*lines, f"this_call.object_count = {len(named)};", check]


def checked_body(function: Function) -> list[str]:
    passings = {p: pass_parameter(p, function.large) for p in function.parameters}
    excuse_null_types(passings)
    call = call_expression(function, {p.name: v.argument for p, v in passings.items()})
    lines = [line for passing in passings.values() for line in passing.variables]
    name = function.marked("MPI_") + function.c_name
    lines += [f'int code = entry_begin_in({scope_of(function)}, "{name}");', *refuse_call(function)]
    lines += note_buffers(function)
    for p in sorted(passings, key=check_order):
        lines += when_significant(p, passings[p].checks)
    lines += [*skip_in_child(function), *choose_device_types(function), *name_objects(function)]
    for p, passing in passings.items():
        lines += when_significant(p, passing.pins)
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
        site = [NOTE_SITE]
        if mark := language_mark(function):
            site += [f"entry_note_language((uintptr_t){mark});"]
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
