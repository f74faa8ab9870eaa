"""Solves a Poisson problem with PETSc, by hypre, MUMPS and SuperLU_DIST. Usage: poisson.py SIDE"""

import sys

from petsc4py import PETSc  # type: ignore[import-not-found]

SOLVERS = {
    "hypre": ("cg", "hypre", None),
    "mumps": ("preonly", "lu", "mumps"),
    "superlu_dist": ("preonly", "lu", "superlu_dist"),
}

side = int(sys.argv[1])
matrix = PETSc.Mat().createAIJ([side * side, side * side], nnz=(5, 4))
for row in range(*matrix.getOwnershipRange()):
    y, x = divmod(row, side)
    around = [(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)]
    columns = [j * side + i for j, i in around if 0 <= j < side and 0 <= i < side]
    matrix.setValues([row], [row, *columns], [4.0] + [-1.0] * len(columns))
matrix.assemble()
exact, right_side = matrix.createVecs()
exact.setArray([1.0 + row % 7 for row in range(*exact.getOwnershipRange())])
matrix.mult(exact, right_side)

for name, (method, preconditioner, package) in SOLVERS.items():
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType(method)
    solver.setTolerances(rtol=1e-12)
    solver.getPC().setType(preconditioner)
    if package:
        solver.getPC().setFactorSolverType(package)
    solution = exact.duplicate()
    solver.solve(right_side, solution)
    error = (solution - exact).norm(PETSc.NormType.INFINITY)
    PETSc.Sys.Print(f"{name}: {'solved' if error < 1e-6 else 'wrong'}, error {error:.1e}")
    solver.destroy()
