"""Usage: python3 -m generator BUILD_FOLDER"""

import sys
from pathlib import Path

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


def main(build: Path) -> None:
    tables = [read_table(path) for path in sorted(API.glob("tables/*.api"))]
    constants = read_constants(API / "abi/standard.constants")
    types = [API / "abi/standard.h", API / "abi/callbacks.h"]
    sentinels = API / "abi/standard.sentinels"
    modules = API.parent / "src/fortran/mpi.f90.in"
    files = {
        "include/mpif.h": include_file(sentinels, constants, tables),
        "include/mpi.f90": module_source(modules, sentinels, constants, tables),
        "include/mpi.h": public_header(types, constants, tables),
        "generated/api.h": api_header(tables),
    }
    files |= {f"generated/entry_{table.name}.c": entry_source(table) for table in tables}
    files |= {f"generated/fortran_{table.name}.c": shim_source(table) for table in tables}
    for name, text in files.items():
        write_if_changed(build / name, text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
