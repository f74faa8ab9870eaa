"""Compares our MPICH ABI with Debian's MPICH and conda-forge's: headers, exports and modules."""

import re
import subprocess
import tempfile
from pathlib import Path

import header
from common import HERE
from prebuilt import launch, packages

# What MPICH exports and we do not.
LEFT_OUT = [
    r"_init|_fini|MPII_\w+|MPIR_(Err|F|C|fortran)_\w+|mpirinit\w+|MPI_F_(ARGVS?|ERRCODES)_\w+",
    r"__mpi_c_interface\w+|__mpi_f08_types_MOD_\w+(c2f|f2c|c2f08|f082c|assign\w+)",  # internal too
    r"QMPI\w+",  # an experimental way of profiling
    r"P?MPIX?_[A-Z0-9_]+|p?mpi\w+[a-z0-9]|p?mpi\w+__",  # other Fortran compilers' spellings
    r"p?mpixr?_\w+|__mpi_\w+stream\w*",  # extensions, in Fortran
    r"pmpi_\w+_fn(_null)?_",  # callbacks have no profiling names
    r"\w+_[Dd]elete_error_\w+",  # from a draft of MPI 4.1
]
# MPICH 4.0 has an earlier value, a null one, or a narrower type.
NEWER = r"MPI_VERSION|MPI_INTEGER16|MPI_DISPLACEMENT_CURRENT"
FORTRAN_TESTS = {"kinds": 3, "callbacks": 2, "files": 2, "windows": 2, "spawn": 2, "chapters": 3}


class Mpich:
    def __init__(self, package, include, libraries, compiler):
        root = packages.installed(package)
        self.include = min(root.glob(include))
        self.libraries = sorted(root.glob(libraries))
        self.compiler = str(compiler).format(root=root)
        self.is_old = "define MPI_VERSION 4" in header.preprocess(self.include, "-dM")


def references():
    return {
        "debian": Mpich(
            "debian-mpich", "usr/include/*/mpich", "usr/lib/*/libmpich*.so.12", "gfortran"
        ),
        "conda": Mpich("conda-mpich", "include", "lib/libmpi*.so.12", "{root}/bin/gfortran"),
    }


def prepare(mpi):
    references()


def common_names(ours, theirs, mpich):
    return [n for n in ours if n in theirs and not (mpich.is_old and re.fullmatch(NEWER, n))]


def compare_constants(mpi, mpich):
    ours = mpi.prefix / "mpich/include"
    names = re.findall(r"^#define (MPIX?_\w+) +\S", header.preprocess(ours, "-dM"), re.MULTILINE)
    names = [name for name in names if not re.search("DUP_FN|MPI_ABI_|AWARE", name)]
    if mpich.is_old:
        theirs = header.preprocess(mpich.include, "-dD")
        names = common_names(names, set(re.findall(r"\w+", theirs)), mpich)
    kinds = "Aint Count Offset Fint Comm Datatype Errhandler File Group Info Message Op Request"
    names += [f"sizeof(MPI_{kind})" for kind in f"{kinds} Session Win F08_status T_enum".split()]
    return header.compare_values(mpi, names, mpich.include, ours)


def compare_include_file(mpi, mpich):
    """The parameters, and where each sentinel is in its common block."""
    includes = (mpich.include, mpi.prefix / "mpich/include")
    theirs, ours = ((folder / "mpif.h").read_text().upper() for folder in includes)
    names = [re.findall(r"PARAMETER ?\((\w+) *=", text) for text in (ours, theirs)]
    values = common_names(*names, mpich)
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


def compare_exports(mpi, mpich):
    ours = exports((mpi.prefix / "lib/tutti/mpich").glob("libmpi*.so.12"))
    theirs = exports(path for path in mpich.libraries if "cxx" not in path.name)
    wanted = {
        name: size
        for name, size in theirs.items()
        if name in ours or not any(re.fullmatch(pattern, name) for pattern in LEFT_OUT)
    }
    return len(wanted), [
        f"{name} has {ours[name]} bytes, not {size}" if name in ours else f"{name} is not exported"
        for name, size in wanted.items()
        if ours.get(name, "none") != size
    ]


def run_fortran(mpi, mpich):
    """Our Fortran tests, built with MPICH's modules and linked with its libraries."""
    tests = HERE.parent / "fortran"
    programs = [(HERE / "mpich_modules.F90", "f08", 2)]
    if not mpich.is_old:  # these use MPI 5.0
        programs += [
            (tests / f"{name}.F90", interface, ranks)
            for name, ranks in FORTRAN_TESTS.items()
            for interface in ("mpi", "f08")
        ]
    flags = [f"-I{folder}" for folder in (mpich.include, tests, HERE.parent)]
    flags += ["-ffree-line-length-none", "-w", "-D_GNU_SOURCE", "-Wl,--allow-shlib-undefined"]
    errors = []
    for source, interface, ranks in programs:
        with tempfile.TemporaryDirectory(dir=mpi.work) as folder:
            sources = [source, *tests.glob(f"{source.stem}_c.c"), *mpich.libraries]
            if not mpich.is_old:  # MPICH 5.0 lacks this procedure
                sources += [Path(folder, "missing.c")]
                sources[-1].write_text("void mpi_f_sync_reg_(void) {}")
            command = [mpich.compiler, *flags, f"-DWITH_{interface.upper()}", *sources]
            built = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if not (faults := header.complaints(built)):
                env = {"TUTTI_INTERFACE": "lo"} if mpi.hosts == 1 else {}
                status, output, faults = launch(mpi, ranks, ["./a.out"], Path(folder), env)
                faults += output.splitlines() or ["no output"] if status != 0 else []
        errors += [f"{source.name}, {interface}: {fault}" for fault in faults]
    return len(programs), errors


def run(mpi, results, is_selected):
    checks = {
        "constants": compare_constants,
        "include-file": compare_include_file,
        "exports": compare_exports,
        "fortran": run_fortran,
    }
    for name, mpich in references().items():
        header.run_checks(f"abi/{name}", checks, results, is_selected, mpi, mpich)
