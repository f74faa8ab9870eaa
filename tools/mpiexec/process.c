/* Processes. */
#include "process.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns "STATE PARENT ...", which follows the process's name; or "". */
static const char *read_status(pid_t pid)
{
    static char line[256];
    snprintf(line, sizeof line, "/proc/%d/stat", pid);
    FILE *file = fopen(line, "re");
    line[file ? fread(line, 1, sizeof line - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    const char *name_end = strrchr(line, ')');
    return name_end && name_end[1] ? name_end + 2 : "";
}

char process_state(pid_t pid)
{
    return *read_status(pid);
}

pid_t process_parent(pid_t pid)
{
    const char *status = read_status(pid);
    return *status ? (pid_t)strtol(status + 1, NULL, 10) : 0;
}

const char *process_own_file(void)
{
    static char path[PATH_MAX];
    return realpath("/proc/self/exe", path);
}

const char *process_own_prefix(void)
{
    static char path[PATH_MAX];
    const char *file = process_own_file();
    return file ? dirname(dirname(memcpy(path, file, sizeof path))) : NULL;
}

void process_unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
