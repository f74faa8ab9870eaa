/* What the MPI_Abi_ calls share. */
#ifndef WORLD_ABI_H
#define WORLD_ABI_H

/* The library has Fortran bindings of its own, so their properties count as set. */
int abi_refuse_fortran_change(void);

#endif
