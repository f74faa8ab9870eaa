/* An auditor for the dynamic loader (see rtld-audit(7)) that answers every search for one of
 * MPICH's libraries with Tutti's, from its own folder. Unlike LD_LIBRARY_PATH this overrides a
 * program's RPATH, and unlike LD_PRELOAD it brings no MPI into programs that do not ask for one. */
#include "bare.h"
#include "process.h"

#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>

/* Before version 2 of the interface (glibc 2.35), any auditor slows every call between libraries.
 */
enum { FIRST_FAST_VERSION = 2 };

/* The loader takes no auditor whose path is longer than NAME_MAX. */
static char substitute[NAME_MAX + sizeof "libmpifort.so.12"];
static char *folder_end;

static const char *file_name_in(const char *path, const char *end)
{
    while (end > path && end[-1] != '/')
        end--;
    return end;
}

/* Leaves the audit list without this auditor's entry, and puts its folder on the library path. */
static void restart_with_library_path(const char *list, const char *entry, const char *end)
{
    const char *paths = process_variable("LD_LIBRARY_PATH=");
    char audit[sizeof "LD_AUDIT=" + bare_length(list)];
    char path[sizeof "LD_LIBRARY_PATH=:" + sizeof substitute + bare_length(paths)];
    bare_put(bare_put_part(bare_put(audit, "LD_AUDIT="), list, entry), end + (*end == ':'));
    char *next = bare_put(bare_put(path, "LD_LIBRARY_PATH="), substitute);
    bare_put(bare_put(next, *paths ? ":" : ""), paths);
    process_restart((char *[]){audit, path, NULL});
}

/* See valgrind.supp. Valgrind splits its options at blanks, so a path cannot have any. */
static void restart_if_valgrind(void)
{
    const char *program = process_name(), *options = process_variable("VALGRIND_OPTS=");
    if (!bare_after(file_name_in(program, bare_find(program, '\0')), "valgrind"))
        return;
    char change[sizeof "VALGRIND_OPTS=--suppressions=valgrind.supp " + sizeof substitute +
                bare_length(options)];
    char *added = bare_put(change, "VALGRIND_OPTS="), *end;
    if (*bare_find(substitute, ' '))
        end = bare_put(added, "--run-libc-freeres=no ");
    else
        end = bare_put(bare_put(bare_put(added, "--suppressions="), substitute), "valgrind.supp ");
    if (bare_after(options, added))
        return;
    bare_put(end, options);
    process_restart((char *[]){change, NULL});
}

/* A file name is "libmpi" or Debian's "libmpich", a language, and a version. Returns the language,
 * or NULL for any other name. */
static const char *language_of(const char *path, const char **version)
{
    static const char languages[][sizeof "fort"] = {"", "fort", "cxx"};
    const char *rest = bare_after(file_name_in(path, bare_find(path, '\0')), "libmpi");
    if (rest && bare_after(rest, "ch"))
        rest = bare_after(rest, "ch");
    for (size_t i = 0; rest && i < sizeof languages / sizeof *languages; i++) {
        const char *suffix = bare_after(rest, languages[i]);
        if (suffix && (*version = bare_after(suffix, ".so")))
            return languages[i];
    }
    return NULL;
}

static bool is_mpich_version(const char *version)
{
    const char *rest = bare_after(version, ".12");
    return rest && (!*rest || *rest == '.');
}

/* Some programs load a plain libmpi.so, and then ask which MPI it is. */
static bool leads_to_mpich(const char *path)
{
    long file = bare_call(SYS_openat, AT_FDCWD, (long)path, O_PATH | O_CLOEXEC, 0);
    if (file < 0)
        return false;
    char link[sizeof "/proc/self/fd/2147483647"], target[PATH_MAX];
    bare_put_number(bare_put(link, "/proc/self/fd/"), file);
    const char *version;
    bool found = process_read_link(link, target) && language_of(target, &version);
    bare_call(SYS_close, file, 0, 0, 0);
    return found && is_mpich_version(version);
}

#pragma GCC visibility push(default)

/* Returning 0 withdraws the auditor. */
unsigned la_version(unsigned version)
{
    const char *list = process_variable("LD_AUDIT=");
    for (const char *entry = list, *end; *entry; entry = end + (*end == ':')) {
        end = bare_find(entry, ':');
        const char *name = file_name_in(entry, end);
        if (name == entry || end - entry > NAME_MAX || !bare_after(name, TUTTI_AUDITOR_STEM))
            continue;
        folder_end = bare_put_part(substitute, entry, name);
        if (version < FIRST_FAST_VERSION)
            restart_with_library_path(list, entry, end);
        restart_if_valgrind();
        return version;
    }
    return 0;
}

/* The loader calls this with the name that was asked for, and then with each path that it tries. */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie, (void)flag;
    const char *version, *language = language_of(name, &version);
    if (!language)
        return (char *)name;
    if (*version ? !is_mpich_version(version) : !*bare_find(name, '/') || !leads_to_mpich(name))
        return (char *)name;
    bare_put(bare_put(bare_put(folder_end, "libmpi"), language), ".so.12");
    return substitute;
}
