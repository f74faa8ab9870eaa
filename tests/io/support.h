/* A folder for a test's files, and plain access to them. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include "test.h"

enum { CREATE = MPI_MODE_CREATE | MPI_MODE_RDWR };

/* These start and end MPI, with a new working folder in between. Only "data" may be left in it. */
void io_start(void);
void io_finish(void);

/* Opens "data" on all ranks, with fatal errors. `hints` is NULL or a list of keys and values that
 * ends in NULL. */
MPI_File io_open(int amode, const char *const *hints);

/* All ranks call these. The second checks the length of "data" too. */
void io_set_contents(const void *bytes, size_t length);
void io_check_contents(const void *bytes, size_t length);

int io_folder_entries(void);
int io_count(const MPI_Status *status, MPI_Datatype type);

/* Sets a view, and frees its derived filetype. */
void io_set_view(MPI_File file, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                 const char *datarep);

/* A view of blocks of bytes that go to the ranks in turn. */
void io_interleave(MPI_File file, MPI_Offset disp, int block);

#endif
