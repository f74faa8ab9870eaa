/* Which MPI the commands on PATH belong to. */
#include "doctor.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct command {
    const char *name;
    const char *path, *folder; /* NULL if it is not on PATH; the folder is where links lead */
    enum vendor vendor;
};

const char *path_find(const char *name)
{
    char *rest = doctor_text("%s", getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = doctor_text("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static struct command find_command(const char *name)
{
    char real[PATH_MAX];
    const char *path = path_find(name);
    if (!path || !realpath(path, real))
        return (struct command){.name = name};
    return (struct command){name, path, dirname(doctor_text("%s", real)), binary_vendor(path)};
}

static void show(const struct command *command)
{
    if (command->path)
        doctor_say(command->name, "%s, at %s", vendor_name(command->vendor), command->path);
    else
        doctor_say(command->name, "not on PATH");
}

/* What comes of using this pair. */
static const char *consequence(enum vendor wrapper, enum vendor launcher)
{
    if (!wrapper || !launcher || (wrapper == VENDOR_TUTTI && launcher == VENDOR_TUTTI))
        return "";
    if (wrapper == launcher)
        return ". The two fit together, but use nothing of Tutti";
    if (wrapper == VENDOR_TUTTI)
        return ". What mpicc builds runs, but without the options of Tutti's mpiexec";
    if (wrapper == VENDOR_OPEN_MPI || launcher == VENDOR_OPEN_MPI)
        return ". What mpicc builds does not run as one job under that mpiexec";
    return launcher == VENDOR_TUTTI ? ". What mpicc builds gets Tutti only under that mpiexec" : "";
}

/* NULL if all is well with it. */
static const char *find_fault(const struct command *command, const struct command *launcher)
{
    if (!command->path)
        return doctor_text("%s is missing", command->name);
    if (command->vendor != VENDOR_TUTTI)
        return doctor_text("%s is from %s", command->name, vendor_name(command->vendor));
    if (launcher->vendor == VENDOR_TUTTI && strcmp(command->folder, launcher->folder) != 0)
        return doctor_text("%s is from another Tutti than mpiexec", command->name);
    return NULL;
}

/* These matter only where mpicc and mpiexec are right, since one fix serves all. */
static const char *find_other_fault(const struct command *launcher)
{
    for (const char *const *name = (const char *[]){"mpirun", "mpicxx", "mpifort", NULL}; *name;
         name++) {
        struct command command = find_command(*name);
        const char *fault = find_fault(&command, launcher);
        if (command.path && fault) {
            show(&command);
            return fault;
        }
    }
    return NULL;
}

enum vendor path_examine(void)
{
    struct command wrapper = find_command("mpicc"), launcher = find_command("mpiexec");
    show(&wrapper);
    show(&launcher);
    const char *fault = find_fault(&wrapper, &launcher), *second = find_fault(&launcher, &launcher);
    if (second)
        fault = fault ? doctor_text("%s, and %s", fault, second) : second;
    if (!fault)
        fault = find_other_fault(&launcher);
    if (fault)
        doctor_complain(doctor_text("export PATH=%s:\"$PATH\"", doctor_quote_installed("bin")),
                        "on PATH, %s%s", fault, consequence(wrapper.vendor, launcher.vendor));
    return launcher.vendor;
}
