/* What spawned programs are started with, and spawns that fail.
 * ranks: alone 2
 * env: TUTTI_UNIVERSE_SIZE=9 TUTTI_CHECK=strict */
#include "family.h"
#include <unistd.h>

static char *awkward[] = {"awkward", ":", "-n", "", "two words", "$HOME;'", NULL};

static int attribute(int keyval)
{
    int *value, flag;
    MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &value, &flag);
    CHECK(flag);
    return *value;
}

static void be_child(int argc, char **argv)
{
    char text[MPI_MAX_OBJECT_NAME];
    CHECK_EQ(test_size(), 3);
    CHECK_EQ(attribute(MPI_APPNUM), test_rank() > 0);
    if (test_rank() == 0) {
        CHECK_EQ(argc, LENGTH(awkward));
        for (int i = 1; i < argc; i++)
            CHECK_STR(argv[i], awkward[i - 1]);
        CHECK(!getenv("FIRST"));
    } else {
        CHECK_EQ(argc, 1);
        CHECK_STR(getcwd(text, sizeof text), "/");
        const char *first = getenv("FIRST"), *second = getenv("SECOND");
        CHECK(first && second);
        CHECK_STR(first, "a b=c");
        CHECK_STR(second, "");
    }
    MPI_Comm parent = family_parent();
    CHECK(parent == family_parent());
    MPI_Comm_get_name(parent, text, &(int){0});
    CHECK_STR(text, "MPI_COMM_PARENT");
    if (test_rank() == 0) /* it is no leak to keep it */
        return;
    MPI_Comm_free(&parent);
    CHECK(family_parent() == MPI_COMM_NULL);
}

/* Only the root passes what is significant only there. */
static void spawn_two_programs(void)
{
    char *folder = strdup(family_program), *name = strrchr(folder, '/'), *path;
    *name++ = '\0';
    CHECK(asprintf(&path, "/nonexistent:%s", folder) > 0);
    MPI_Info infos[] = {MPI_INFO_NULL, MPI_INFO_NULL};
    MPI_Info_create(&infos[1]);
    MPI_Info_set(infos[1], "path", path);
    MPI_Info_set(infos[1], "wdir", "/");
    MPI_Info_set(infos[1], "env", "FIRST=a b=c\nSECOND=");
    MPI_Comm children;
    int root = test_size() - 1, codes[] = {-1, -1, -1, -1};
    if (test_rank() == root)
        CHECK_OK(MPI_Comm_spawn_multiple(2, (char *[]){family_program, name},
                                         (char **[]){awkward, (char *[]){NULL}}, (int[]){1, 2},
                                         infos, root, MPI_COMM_WORLD, &children, codes));
    else
        CHECK_OK(MPI_Comm_spawn_multiple(-1, NULL, NULL, NULL, NULL, root, MPI_COMM_WORLD,
                                         &children, codes));
    CHECK(codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS && codes[3] == -1);
    MPI_Comm_free(&children);
    MPI_Info_free(&infos[1]);
    free(folder);
    free(path);
}

static void fail_to_spawn(const char *command, int count, int error_class)
{
    MPI_Comm children;
    int codes[2];
    CHECK_CLASS(MPI_Comm_spawn(command, MPI_ARGV_NULL, count, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                               &children, codes),
                error_class);
    CHECK(children == MPI_COMM_NULL);
    for (int i = 0; i < count; i++)
        CHECK_CLASS(codes[i], error_class);
}

int main(int argc, char **argv)
{
    family_start(argc, argv, MPI_THREAD_SINGLE);
    CHECK_EQ(attribute(MPI_UNIVERSE_SIZE), 9);
    if (family_parent() != MPI_COMM_NULL) {
        be_child(argc, argv);
    } else {
        test_errors_return();
        fail_to_spawn("/nonexistent", 2, MPI_ERR_SPAWN);
        fail_to_spawn("true", 2, MPI_ERR_SPAWN);
        fail_to_spawn("true", 0, MPI_ERR_ARG);
        spawn_two_programs();
    }
    MPI_Finalize();
}
