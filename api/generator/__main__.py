"""Usage: python3 -m generator standard|mpich FOLDER"""

import sys
from pathlib import Path

from . import mpich
from .c_entry import api_header, entry_source
from .c_header import public_header
from .fortran_module import include_file, module_source
from .fortran_shim import shim_source
from .table import read_constants, read_table

API = Path(__file__).resolve().parent.parent


def write_if_changed(path: Path, text: str) -> None:
    """An unchanged file keeps its date, so that what includes it is not rebuilt."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(abi: str, folder: Path) -> None:
    tables = [read_table(path) for path in sorted(API.glob("tables/*.api"))]
    constants = read_constants(API / "abi/constants", abi)
    types = [API / f"abi/{abi}.h", API / "abi/common.h"]
    sentinels = API / f"abi/{abi}.sentinels"
    files = {
        "include/mpi.h": public_header(types, constants, tables),
        "generated/api.h": api_header(tables),
    }
    files |= {f"generated/entry_{table.name}.c": entry_source(table) for table in tables}
    shims = {table.name: shim_source(table) for table in tables}
    if abi == "standard":
        modules = API.parent / "src/fortran/mpi.f90.in"
        files["include/mpi.f90"] = module_source(modules, sentinels, constants, tables)
    else:
        constants = mpich.fortran_constants(constants)
        files["generated/module_constants.c"] = mpich.module_constants(constants)
        shims = {table.name: shims[table.name] + mpich.other_names(table) for table in tables}
    files["include/mpif.h"] = include_file(sentinels, constants, tables)
    files |= {f"generated/fortran_{name}.c": text for name, text in shims.items()}
    for name, text in files.items():
        write_if_changed(folder / name, text)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
