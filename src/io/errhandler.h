/* The error handlers of files. */
#ifndef IO_ERRHANDLER_H
#define IO_ERRHANDLER_H

#include "base/object.h"

struct file;

/* The object that has a file's handler. NULL stands for MPI_FILE_NULL, whose handler serves the
 * calls that have no file, and passes to new files. */
struct object *file_error_target(struct file *file);

#endif
