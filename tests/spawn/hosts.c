/* Spawning onto other hosts.
 * ranks: 2@2 */
#include "family.h"

int main(int argc, char **argv)
{
    MPI_Comm inter;
    if (*family_start(argc, argv, MPI_THREAD_SINGLE)) {
        char host[MPI_MAX_PROCESSOR_NAME];
        MPI_Get_processor_name(host, &(int){0});
        CHECK_STR(host, test_rank() < 2 ? "n2" : "n1");
        inter = family_parent();
    } else {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "host", "n2:2,n1");
        MPI_Comm_spawn(family_program, (char *[]){"child", NULL}, 3, info, 0, MPI_COMM_WORLD,
                       &inter, MPI_ERRCODES_IGNORE);
        MPI_Info_free(&info);
    }
    family_exercise_inter(inter);
    MPI_Finalize();
}
