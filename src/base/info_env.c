/* MPI_INFO_ENV: how this process was started. */
#include "api.h"
#include "base/info.h"
#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

static struct info environment;

static AT_LOAD void register_predefined(void)
{
    object_init_predefined(&environment.object, HANDLE_INFO, HANDLE_BITS(MPI_INFO_ENV));
}

/* Sets `key` to the words with blanks between them, cut to the longest value allowed. */
static void set_words(struct info *info, const char *key, int count, char **words)
{
    char text[MPI_MAX_INFO_VAL] = "";
    size_t used = 0;
    for (int i = 0; i < count && words[i] && used < sizeof text; i++)
        used += snprintf(text + used, sizeof text - used, i ? " %s" : "%s", words[i]);
    info_set(info, key, text);
}

static void describe_process(struct info *info, int argc, char **argv)
{
    bool has_arguments = argv && argc > 0;
    set_words(info, "command", 1, has_arguments ? argv : &program_invocation_name);
    if (has_arguments)
        set_words(info, "argv", argc - 1, argv + 1);
    struct utsname machine;
    if (uname(&machine) == 0) {
        info_set(info, "host", machine.nodename);
        info_set(info, "arch", machine.machine);
    }
    char folder[MPI_MAX_INFO_VAL];
    if (getcwd(folder, sizeof folder))
        info_set(info, "wdir", folder);
}

void info_env_fill(int argc, char **argv, int maxprocs, const char *thread_level)
{
    describe_process(&environment, argc, argv);
    info_set_number(&environment, "maxprocs", maxprocs);
    info_set(&environment, "thread_level", thread_level);
}

/* It leaves out what only MPI_Init learns, so that it gives the same before and after. */
int api_info_create_env(int argc, char **argv, struct info **info)
{
    *info = info_new();
    describe_process(*info, argc, argv);
    return MPI_SUCCESS;
}
