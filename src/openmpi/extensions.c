/* Open MPI's own additions to MPI, and the one call that its C++ classes make past the standard. */
#include "base/call.h"
#include "op/op.h"
#include "prebuilt/extension.h"

#pragma GCC visibility push(default)

NO_SUCH_GPU(Query_rocm_support)

int OMPI_Affinity_str(void)
{
    return extension_refuse("OMPI_Affinity_str", __builtin_return_address(0));
}

/* MPI::Op::Init has made the operation with ompi_mpi_cxx_op_intercept as its function. */
void ompi_op_set_cxx_callback(MPI_Op handle, void (*function)(void))
{
    call_lock();
    struct op *op = handle_find(HANDLE_OP, HANDLE_BITS(handle));
    if (op)
        op->user.cxx_function = function;
    call_unlock();
}
