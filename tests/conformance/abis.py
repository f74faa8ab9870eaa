"""Compares our ABIs with MPICH and Open MPI, from Debian and conda-forge."""

import re
import subprocess
import tempfile
from pathlib import Path

import header
from common import HERE
from prebuilt import launch, packages

SPELLINGS = r"P?MPIX?_[A-Z0-9_]+|p?mpi\w+[a-z0-9]|p?mpi\w+__"  # of other Fortran compilers
# What each exports and we do not.
LEFT_OUT = {
    "mpich": [
        r"_init|_fini|MPII_\w+|MPIR_(Err|F|C|fortran)_\w+|mpirinit\w+|MPI_F_(ARGVS?|ERRCODES)_\w+",
        r"__mpi_c_interface\w+|__mpi_f08_types_MOD_\w+(c2f|f2c|c2f08|f082c|assign\w+)",  # internal
        r"QMPI\w+",  # an experimental way of profiling
        SPELLINGS,
        r"p?mpixr?_\w+|__mpi_\w+stream\w*",  # extensions, in Fortran
        r"pmpi_\w+_fn(_null)?_",  # callbacks have no profiling names
        r"\w+_[Dd]elete_error_\w+",  # from a draft of MPI 4.1
    ],
    "openmpi": [
        r"(?!P?MPIX?_|p?mpix?_|__mpi_|OMPI_C_)\w+|\w+_f(08)?|__mpi_\w+iso_c_\w+",  # internal
        SPELLINGS,
        r"mpi_\w+_f90_",  # for compilers from before Fortran 2003
        # Its slips: these are in no standard.
        r"P?MPI_Session_set_info|pmpi_ineighbor_alltoallv_init_f08_|\w+MOD_mpi_cxx_complex",
    ],
}
# Constants in which we differ on purpose: theirs are earlier, null, or of a narrower type.
DIFFERENT = {
    "conda": "",
    "debian": r"MPI_VERSION|MPI_INTEGER16|MPI_DISPLACEMENT_CURRENT",
    "conda-openmpi": r"MPI_DISPLACEMENT_CURRENT",
    "debian-openmpi": r"MPI_DISPLACEMENT_CURRENT",
}
FORTRAN_TESTS = {"kinds": 3, "callbacks": 2, "files": 2, "windows": 2, "spawn": 2, "chapters": 3}


class Reference:
    def __init__(self, name, package, include, libraries):
        root = packages.installed(package)
        self.name, self.abi = name, package.partition("-")[2]
        self.include = min(root.glob(include))
        self.libraries = sorted(root.glob(libraries))
        self.compiler = root / "bin/gfortran" if name.startswith("conda") else "gfortran"
        self.is_old = "define MPI_VERSION 5" not in header.preprocess(self.include, "-dM")


def references():
    debian_modules = "usr/lib/*/fortran/gfortran-mod-*/openmpi"
    return [
        Reference("debian", "debian-mpich", "usr/include/*/mpich", "usr/lib/*/libmpich*.so.12"),
        Reference("conda", "conda-mpich", "include", "lib/libmpi*.so.12"),
        Reference("debian-openmpi", "debian-openmpi", debian_modules, "usr/lib/*/libmpi*.so.40"),
        Reference("conda-openmpi", "conda-openmpi", "include", "lib/libmpi*.so.40"),
    ]


def prepare(mpi):
    references()


def common_names(ours, theirs, reference):
    return [n for n in ours if n in theirs and not re.fullmatch(DIFFERENT[reference.name], n)]


def objects_behind(include, names):
    """For each of those constants that is one of Open MPI's symbols, that symbol."""
    source = "#include <mpi.h>\n" + "".join(f'"{name}" {name}\n' for name in names)
    text = header.compiler(include, "-E", "-P", "-xc", "-", source=source).stdout
    return dict(re.findall(r'^"(\w+)" .*\b(ompi_\w+|OMPI_C_\w+)\W*$', text, re.MULTILINE))


def compare_constants(mpi, reference):
    ours = mpi.prefix / reference.abi / "include"
    names = re.findall(r"^#define (MPIX?_\w+) +\S", header.preprocess(ours, "-dM"), re.MULTILINE)
    names = [name for name in names if not re.search("DUP_FN|MPI_ABI_|AWARE", name)]
    if reference.is_old:
        theirs = header.preprocess(reference.include, "-dD")
        names = common_names(names, set(re.findall(r"\w+", theirs)), reference)
    symbols = [objects_behind(folder, names) for folder in (reference.include, ours)]
    errors = [
        f"{name} is {symbols[1].get(name)}, but their {symbol}"
        for name, symbol in symbols[0].items()
        if symbols[1].get(name) != symbol
    ]
    names = [name for name in names if name not in symbols[1]]
    kinds = "Aint Count Offset Fint Comm Datatype Errhandler File Group Info Message Op Request"
    kinds += " Win T_enum" + ("" if reference.name == "debian-openmpi" else " Session F08_status")
    names += [f"sizeof(MPI_{kind})" for kind in kinds.split()]
    total, differences = header.compare_values(mpi, names, reference.include, ours)
    return total + len(symbols[1]), errors + differences


def compare_include_file(mpi, reference):
    """The parameters, and where each sentinel is in its common block."""
    includes = (reference.include, mpi.prefix / reference.abi / "include")
    theirs, ours = (
        "".join(path.read_text().upper() for path in folder.glob("mpif*.h")) for folder in includes
    )
    names = [re.findall(r"PARAMETER ?\((\w+) *=", text) for text in (ours, theirs)]
    values = common_names(*names, reference)
    for block in re.findall(r"COMMON /\w+/ (.*)", theirs):
        first, *others = block.replace(",", " ").split()
        values += [f"loc({other}) - loc({first})" for other in others]
    source = "include 'mpif.h'\n" + "".join(f"print *, '{v}', &\n{v}\n" for v in values) + "end\n"
    program, printed = mpi.work / "parameters", []
    for folder in includes:
        command = ["gfortran", "-xf95", "-ffree-form", f"-I{folder}", "-", "-o", program]
        subprocess.run(command, input=source, text=True, check=True)
        printed.append(subprocess.check_output([program], text=True).splitlines())
    return len(values), [f"{b}, but their {a}" for a, b in zip(*printed) if a != b]


def exports(libraries):
    """The size of each variable, and None for each function."""
    listing = subprocess.check_output(["nm", "-DS", "--defined-only", *libraries], text=True)
    rows = [line.split() for line in listing.splitlines()]
    return {r[-1]: int(r[1], 16) if r[-2] in "BDR" else None for r in rows if len(r) >= 3}


def compare_exports(mpi, reference):
    ours = exports((mpi.prefix / "lib/tutti" / reference.abi).glob("libmpi*.so.*"))
    theirs = exports(p for p in reference.libraries if not re.search("cxx|java", p.name))
    wanted = {
        name: size
        for name, size in theirs.items()
        if name in ours
        or not any(re.fullmatch(pattern, name) for pattern in LEFT_OUT[reference.abi])
    }
    return len(wanted), [
        f"{name} has {ours[name]} bytes, not {size}" if name in ours else f"{name} is not exported"
        for name, size in wanted.items()
        if ours.get(name, "none") != size
    ]


def run_fortran(mpi, reference):
    """Our Fortran tests, built with the reference's modules and linked with its libraries."""
    tests = HERE.parent / "fortran"
    programs = [(HERE / "modules.F90", "f08", 2)]
    if not reference.is_old:  # these use MPI 5.0
        programs += [
            (tests / f"{name}.F90", interface, ranks)
            for name, ranks in FORTRAN_TESTS.items()
            for interface in ("mpi", "f08")
        ]
    flags = [f"-I{folder}" for folder in (reference.include, tests, HERE.parent)]
    flags += ["-ffree-line-length-none", "-w", "-D_GNU_SOURCE", "-Wl,--allow-shlib-undefined"]
    if reference.abi == "openmpi":  # whose mpi_f08 has no large counts, and copies sections
        flags += ["-DOPEN_MPI_ABI", f"-I{reference.libraries[0].parent}"]
    errors = []
    for source, interface, ranks in programs:
        with tempfile.TemporaryDirectory(dir=mpi.work) as folder:
            sources = [source, *tests.glob(f"{source.stem}_c.c")]
            sources += [p for p in reference.libraries if not re.search("cxx|java", p.name)]
            if not reference.is_old:  # MPICH 5.0 lacks this procedure
                sources += [Path(folder, "missing.c")]
                sources[-1].write_text("void mpi_f_sync_reg_(void) {}")
            command = [reference.compiler, *flags, f"-DWITH_{interface.upper()}", *sources]
            built = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if not (faults := header.complaints(built)):
                env = {"TUTTI_INTERFACE": "lo"} if mpi.hosts == 1 else {}
                status, output, faults = launch(
                    mpi, ranks, ["./a.out"], Path(folder), env, reference.abi
                )
                faults += output.splitlines() or ["no output"] if status != 0 else []
        errors += [f"{source.name}, {interface}: {fault}" for fault in faults]
    return len(programs), errors


def run_classes(mpi, reference):
    """A program that uses the MPI:: classes, which only Open MPI 4 has."""
    with tempfile.TemporaryDirectory(dir=mpi.work) as folder:
        command = ["c++", f"-I{reference.include}", f"-I{reference.include}/openmpi"]
        command += ["-Wl,--allow-shlib-undefined", HERE / "classes.cpp"]
        command += [p for p in reference.libraries if re.match(r"libmpi(_cxx)?\.", p.name)]
        built = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if faults := header.complaints(built):
            return 1, faults
        status, output, faults = launch(mpi, 3, ["./a.out"], Path(folder), {}, reference.abi)
    return 1, faults + (output.splitlines() or ["no output"] if status else [])


def run(mpi, results, is_selected):
    checks = {
        "constants": compare_constants,
        "include-file": compare_include_file,
        "exports": compare_exports,
        "fortran": run_fortran,
    }
    for reference in references():
        more = {"classes": run_classes} if reference.name == "debian-openmpi" else {}
        header.run_checks(
            f"abi/{reference.name}", checks | more, results, is_selected, mpi, reference
        )
