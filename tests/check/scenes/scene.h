/* A program of scenes plays the one that its argument names. */
#ifndef SCENE_H
#define SCENE_H

#include "test.h"

#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { LONG = 100000 };

static int rank, size;
static int out[LONG], in[LONG];

static struct scene {
    const char *name;
    void (*play)(void);
} scenes[64];
static int scene_count;

/* A scene whose name starts with "threads" has MPI_THREAD_MULTIPLE, and one whose name starts with
 * "before" plays before MPI_Init. */
#define SCENE(name)                                           \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        scenes[scene_count++] = (struct scene){#name, name};  \
    }                                                         \
    static void name(void)

static inline void compute_for_ever(void)
{
    for (;;)
        pause();
}

static inline void compute(int milliseconds)
{
    usleep(1000 * milliseconds);
}

int main(int argc, char **argv)
{
    const struct scene *scene = scenes;
    while (scene->name && strcmp(scene->name, argv[1]) != 0)
        scene++;
    CHECK(scene->name);
    bool is_early = strncmp(scene->name, "before", 6) == 0;
    if (is_early)
        scene->play();
    int level = strncmp(scene->name, "threads", 7) == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    rank = test_rank();
    size = test_size();
    in[0] = out[0] = rank;
    if (!is_early)
        scene->play();
    return MPI_Finalize();
}

#endif
