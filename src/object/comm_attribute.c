/* Attributes on communicators, with the predefined ones. */
#include "api.h"
#include "base/error.h"
#include "base/settings.h"
#include "bootstrap/job.h"
#include "object/comm.h"
#include <limits.h>

/* The standard puts these on MPI_COMM_WORLD. Libraries ask the communicator that they were given,
 * so every one has them. Returns false for any other keyval; `*value` is NULL for one that is
 * unset. */
static bool find_predefined(int keyval, int **value)
{
    static int tag_limit = INT_MAX, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, global_clock = 0;
#ifdef MPIX_FT
    static int truths[] = {false, true};
#endif
    const struct {
        int keyval, *value;
    } predefined[] = {
        {MPI_TAG_UB, &tag_limit},
        {MPI_HOST, &host},
        {MPI_IO, &io},
        {MPI_WTIME_IS_GLOBAL, &global_clock},
        {MPI_APPNUM, job.application < 0 ? NULL : &job.application},
        {MPI_LASTUSEDCODE, &error_last_used_code},
        {MPI_UNIVERSE_SIZE, settings.universe_size ? &settings.universe_size : NULL},
#ifdef MPIX_FT
        {MPIX_FT, &truths[job.outlives_ranks]},
#endif
    };
    for (size_t i = 0; i < ARRAY_LENGTH(predefined); i++)
        if (predefined[i].keyval == keyval_as_in_c(keyval)) {
            *value = predefined[i].value;
            return true;
        }
    return false;
}

static int check_changeable(int keyval)
{
    int *value;
    return find_predefined(keyval, &value) ? keyval_read_only(keyval) : MPI_SUCCESS;
}

int api_comm_create_keyval(MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                           MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval,
                           void *extra_state)
{
    *comm_keyval = keyval_new(HANDLE_COMM, (attribute_callback *)comm_copy_attr_fn,
                              (attribute_callback *)comm_delete_attr_fn, extra_state);
    return MPI_SUCCESS;
}

int api_comm_free_keyval(int *comm_keyval)
{
    TRY(check_changeable(*comm_keyval));
    return keyval_free(HANDLE_COMM, comm_keyval);
}

int api_comm_set_attr(struct comm *comm, int comm_keyval, void *attribute_val)
{
    TRY(check_changeable(comm_keyval));
    return attributes_set(&comm->attributes, &comm->object, comm_keyval, attribute_val);
}

int api_comm_get_attr(struct comm *comm, int comm_keyval, void *attribute_val, int *flag)
{
    int *value;
    if (!find_predefined(comm_keyval, &value))
        return attributes_get(&comm->attributes, &comm->object, comm_keyval, attribute_val, flag);
    *flag = value != NULL;
    if (value && this_call.language == LANGUAGE_C)
        *(void **)attribute_val = value;
    else if (value)
        *(MPI_Aint *)attribute_val = *value;
    return MPI_SUCCESS;
}

int api_comm_delete_attr(struct comm *comm, int comm_keyval)
{
    TRY(check_changeable(comm_keyval));
    return attributes_delete(&comm->attributes, &comm->object, comm_keyval);
}
