"""Compares our mpi.h and our library with a standard ABI header that somebody else wrote."""

import re
import subprocess

from common import HERE

# Programs of ours that are compiled with the other header, and their numbers of ranks.
PROGRAMS = {"world/abi": 1, "datatype/named": 1, "op/user": 3, "world/environment": 2}


def prepare(mpi):
    mpi.fetch("header")


def compiler(include, *words, source=None):
    command = ["cc", f"-I{include}", *map(str, words)]
    return subprocess.run(command, input=source, check=False, text=True, capture_output=True)


def complaints(result):
    return result.stderr.splitlines() if result.returncode else []


def preprocess(include, *flags):
    return compiler(include, "-E", "-P", *flags, include / "mpi.h").stdout


def declarations(text):
    """The top-level declarations that define no structure or enumeration."""
    return [part.strip() for part in re.sub(r"\{[^}]*\}", "{}", text).split(";") if "{" not in part]


def function_name(declaration):
    match = re.match(r"(?!typedef)[\w\s]+\b(P?MPI_\w+)\s*\(", declaration)
    return match and match[1]


def compare_prototypes(mpi, theirs):
    """C refuses to declare a function or a typedef again with another type."""
    standard = [d for d in declarations(preprocess(theirs)) if "MPI_" in d and "MPIX_" not in d]
    # The tag of a handle's structure is no part of the ABI, and headers differ in it.
    standard = [d for d in standard if not re.fullmatch(r"typedef struct \w+ ?\* ?\w+", d)]
    functions = list(filter(None, map(function_name, standard)))
    uses = "".join(f"enum {{ has_{name} = sizeof &{name} }};\n" for name in functions)
    source = "#include <mpi.h>\n" + uses + "".join(f"{line};\n" for line in standard)
    result = compiler(mpi.prefix / "include", "-fsyntax-only", "-xc", "-", source=source)
    return len(functions), [line for line in complaints(result) if "error" in line]


def compare_exports(mpi, theirs):
    functions = set(map(function_name, declarations(preprocess(theirs)))) - {None}
    command = ["nm", "-D", "--defined-only", mpi.prefix / "lib/libmpi_abi.so.1"]
    exported = set(subprocess.check_output(command, text=True).split())
    return len(functions), [f"{name} is not exported" for name in sorted(functions - exported)]


def compare_constants(mpi, theirs):
    names = re.findall(r"^#define (MPI_\w+) +\S", preprocess(theirs, "-dM"), re.MULTILINE)
    for members in re.findall(r"\benum\b[^{;]*\{([^}]*)\}", preprocess(theirs)):
        names += re.findall(r"\b(MPI_\w+)\s*=", members)
    return compare_values(mpi, names, theirs, mpi.prefix / "include")


def compare_values(mpi, names, theirs, ours):
    """One program prints the value and size of each, and is compiled with both headers."""
    values = [*names, "sizeof(MPI_Status)"]
    values += [f"offsetof(MPI_Status, MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")]
    source = "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {\n"
    for value in values:
        source += (
            f'printf("{value} is %lld in %zu bytes\\n", (long long){value}, sizeof({value}));\n'
        )
    program, printed = mpi.work / "constants", []
    for include in (theirs, ours):
        if errors := complaints(compiler(include, "-o", program, "-xc", "-", source=source + "}")):
            return len(names), [line for line in errors if "error" in line]
        printed.append(subprocess.check_output([program], text=True).splitlines())
    return len(names), [f"{b}, but their {a}" for a, b in zip(*printed) if a != b]


def run_programs(mpi, theirs):
    program, library, errors = mpi.work / "program", mpi.prefix / "lib", []
    flags = [f"-I{HERE.parent}", "-D_GNU_SOURCE", f"-L{library}", "-lmpi_abi", "-lm"]
    flags += ["-Xlinker", "-rpath", "-Xlinker", library, "-o", program]
    for name, ranks in PROGRAMS.items():
        if failure := complaints(compiler(theirs, HERE.parent / f"{name}.c", *flags)):
            errors += failure
            continue
        status, output = mpi.launch(ranks, [program], 60, mpi.work)
        if status != 0:
            errors += [f"{name} failed", *output.splitlines()]
    return len(PROGRAMS), errors


def run(mpi, results, is_selected):
    checks = {
        "constants": compare_constants,
        "prototypes": compare_prototypes,
        "exports": compare_exports,
        "programs": run_programs,
    }
    run_checks("header", checks, results, is_selected, mpi, mpi.work / "header")


def run_checks(group, checks, results, is_selected, *arguments):
    """Each check returns how many things it has compared, and its complaints."""
    for topic, check in checks.items():
        if is_selected(name := f"{group}/{topic}") and results.wants(name):
            total, errors = check(*arguments)
            print(f"{name}: {total} compared, {len(errors)} complaints")
            outcome = "passed" if total and not errors else "failed"
            results.add(group, name, outcome, "\n".join(errors))
