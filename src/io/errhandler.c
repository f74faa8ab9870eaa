/* The error handlers of files. */
#include "io/errhandler.h"
#include "api.h"
#include "base/errhandler.h"

struct object *file_error_target(struct file *file)
{
    /* It is in no table, so calls that need a file refuse its handle. */
    static struct object null_file = {.kind = HANDLE_FILE, .predefined = true, .references = 1};
    if (!null_file.errhandler) {
        null_file.handle = (uint32_t)HANDLE_BITS(MPI_FILE_NULL);
        errhandler_attach(&null_file, &errhandler_return);
    }
    return file ? (struct object *)file : &null_file;
}

int api_file_create_errhandler(MPI_File_errhandler_function *file_errhandler_fn,
                               struct errhandler **errhandler)
{
    *errhandler = errhandler_new(HANDLE_FILE, (void (*)(void))file_errhandler_fn);
    return MPI_SUCCESS;
}

int api_file_set_errhandler(struct file *file, struct errhandler *errhandler)
{
    return errhandler_set(file_error_target(file), errhandler);
}

int api_file_get_errhandler(struct file *file, struct errhandler **errhandler)
{
    return errhandler_get(file_error_target(file), errhandler);
}

int api_file_call_errhandler(struct file *fh, int errorcode)
{
    return errhandler_call(file_error_target(fh), errorcode);
}
