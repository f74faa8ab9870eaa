/* The process that is being loaded. */
#include "process.h"

#include "bare.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/limits.h>

static char **arguments, **environment;

/* glibc passes these to every constructor. */
__attribute__((constructor)) static void remember_start(int argc, char **argv, char **envp)
{
    (void)argc;
    arguments = argv;
    environment = envp;
}

const char *process_name(void)
{
    return *arguments ? *arguments : "";
}

const char *process_variable(const char *name)
{
    for (char **entry = environment; *entry; entry++)
        if (bare_after(*entry, name))
            return bare_after(*entry, name);
    return "";
}

bool process_read_link(const char *link, char *target)
{
    long length = bare_call(SYS_readlinkat, AT_FDCWD, (long)link, (long)target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static size_t count_of(char *const *strings)
{
    size_t count = 0;
    while (strings[count])
        count++;
    return count;
}

/* As in `ld.so PROGRAM`, when the loader's own arguments are gone. */
static bool is_loader_the_program(void)
{
    const Elf64_auxv_t *fact = (void *)(environment + count_of(environment) + 1);
    while (fact->a_type != AT_NULL && fact->a_type != AT_BASE)
        fact++;
    return !fact->a_un.a_val;
}

static bool is_changed(const char *entry, char *const *changes)
{
    for (; *changes; changes++)
        for (size_t i = 0; entry[i] == (*changes)[i]; i++)
            if (entry[i] == '=')
                return true;
    return false;
}

void process_restart(char *const *changes)
{
    char program[PATH_MAX]; /* by its name, since ps would show the link's */
    if (is_loader_the_program() || !process_read_link("/proc/self/exe", program))
        return;
    char *entries[count_of(environment) + count_of(changes) + 1], **next = entries;
    for (char **entry = environment; *entry; entry++)
        if (!is_changed(*entry, changes))
            *next++ = *entry;
    while (*changes)
        *next++ = *changes++;
    *next = NULL;
    bare_call(SYS_execve, (long)program, (long)arguments, (long)entries, 0);
}
