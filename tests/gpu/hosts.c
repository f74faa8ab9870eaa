/* Long reductions across hosts, whose part within each host runs on its GPUs.
 * ranks: 7@3 4@3 */
#include "calls.h"

enum { FLOATS = 300 * KB + 5 };

int main(void)
{
    gpu_test_start(MPI_THREAD_SINGLE);
    for (int turn = 0; turn < 2 * CALL_FORMS; turn++) {
        struct call call = call_default();
        call.kind = turn % 2 ? ALLREDUCE : REDUCE;
        call.form = turn % CALL_FORMS;
        call.in_place = turn >= CALL_FORMS;
        call.count = FLOATS;
        bool is_all_on_gpus = turn < 2 * CALL_FORMS - 1;
        call.memory = is_all_on_gpus || test_rank() < test_size() - 1 ? DEVICE : PAGEABLE;
        int launches = gpu_counter("double_launches");
        call_check(call);
        if (launches >= 0 && test_rank() == 0)
            CHECK_EQ(gpu_counter("double_launches") > launches, is_all_on_gpus);
    }
    return gpu_test_finish();
}
