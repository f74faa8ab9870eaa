/* Every collective, in each form, gives the same bits in GPU buffers as on the host.
 * ranks: 3 3@2 */
#include "calls.h"

static void add_backwards(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_FLOAT);
    for (int i = 0; i < *count; i++)
        ((float *)inout)[i] = ((float *)in)[i] - ((float *)inout)[i];
}

static void test_intercommunicator(void)
{
    MPI_Comm half, both;
    int rank = test_rank();
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 0, 0, &both);
    enum { COUNT = 150 * KB };
    struct buffer out = buffer_new(DEVICE, 8 * COUNT), in = buffer_new(DEVICE, 8 * COUNT);
    for (int side = 0; side < SIDES; side++) {
        MPI_Allgather(out.at[side], COUNT, MPI_FLOAT, in.at[side], COUNT, MPI_FLOAT, both);
        MPI_Allreduce(in.at[side], out.at[side], COUNT, MPI_FLOAT, MPI_SUM, both);
        MPI_Bcast(in.at[side], 50, MPI_FLOAT, rank ? 0 : MPI_ROOT, both);
    }
    BUFFER_FINISH(out);
    BUFFER_FINISH(in);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

int main(void)
{
    gpu_test_start(MPI_THREAD_SINGLE);
    struct call call = call_default();
    for (call.kind = 0; call.kind < KINDS; call.kind++) {
        for (call.form = 0; call.form < CALL_FORMS; call.form++) {
            call.count = call.form == (int)call.kind % CALL_FORMS ? 17 * KB : 3;
            call.in_place = false;
            call_check(call);
            call.in_place = true;
            call_check(call);
        }
    }
    call = call_default();
    MPI_Op_create(add_backwards, false, &call.op);
    for (call.kind = FIRST_REDUCTION; call.kind < KINDS; call.kind++)
        call_check(call);
    MPI_Op_free(&call.op);
    test_intercommunicator();
    return gpu_test_finish();
}
