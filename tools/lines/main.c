/* tutti-lines: names the place in the user's own code that a stack passes through. The library runs
 * it to write a report.
 *
 * An argument lists frames, innermost first, each as OFFSET:FILE and then a byte 3. For each
 * argument it prints '+' and FILE:LINE, or without line tables '-' and FUNCTION+OFFSET; and a NUL.
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From the least useful to the most. */
enum worth { NOTHING, SYSTEM_CODE, OWN_FUNCTION, OWN_LINE };

struct place {
    enum worth worth;
    char name[200];
};

static bool belongs_to_system(const char *path)
{
    static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
                                          "/usr/include/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return true;
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

/* Goes into the scopes around the address, and moves `source` and `line` out of each function of a
 * system header that has been inlined there. */
static void leave_system_headers(Dwarf_Die *scope, Dwarf_Addr address, Dwarf_Files *files,
                                 const char **source, int *line)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) != 1 && dwarf_tag(&child) != DW_TAG_namespace)
            continue;
        leave_system_headers(&child, address, files, source, line);
        if (dwarf_tag(&child) != DW_TAG_inlined_subroutine || !belongs_to_system(*source))
            continue;
        const char *caller = dwarf_filesrc(files, number_of(&child, DW_AT_call_file), NULL, NULL);
        if (caller) {
            *source = caller;
            *line = (int)number_of(&child, DW_AT_call_line);
        }
    }
}

/* Tries each unit, since clang writes no index of addresses. */
static const char *find_source(Dwfl_Module *module, Dwarf_Addr address, int *line)
{
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
        if (dwarf_haspc(unit, address - bias) != 1)
            continue;
        Dwarf_Line *row = dwarf_getsrc_die(unit, address - bias);
        const char *source = dwarf_linesrc(row, NULL, NULL);
        Dwarf_Files *files;
        if (!source || dwarf_lineno(row, line) || dwarf_getsrcfiles(unit, &files, NULL))
            return NULL;
        leave_system_headers(unit, address - bias, files, &source, line);
        return source;
    }
    return NULL;
}

static struct place place_in(Dwfl_Module *module, const char *path, uint64_t offset)
{
    struct place place = {.worth = belongs_to_system(path) ? SYSTEM_CODE : OWN_FUNCTION};
    const char *source = NULL, *function = NULL;
    int line = 0;
    GElf_Off into_function = 0;
    Dwarf_Addr start;
    if (module && dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL)) {
        source = place.worth == SYSTEM_CODE ? NULL : find_source(module, start + offset, &line);
        function = dwfl_module_addrinfo(module, start + offset, &into_function, &(GElf_Sym){0},
                                        NULL, NULL, NULL);
    }
    if (source) {
        place.worth = belongs_to_system(source) ? SYSTEM_CODE : OWN_LINE;
        snprintf(place.name, sizeof place.name, "%s:%d", basename(source), line);
    } else {
        snprintf(place.name, sizeof place.name, "%s+0x%" PRIx64,
                 function ? function : basename(path), function ? into_function : offset);
    }
    return place;
}

/* A file stays open for as long as the frames are in it. */
static Dwfl_Module *module_of(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    static Dwfl *session;
    static Dwfl_Module *module;
    static const char *open_path;
    if (open_path && strcmp(path, open_path) == 0)
        return module;
    dwfl_end(session);
    session = dwfl_begin(&callbacks);
    module = dwfl_report_elf(session, path, path, -1, 0, false);
    dwfl_report_end(session, NULL, NULL);
    open_path = path;
    return module;
}

static struct place best_place(char *frames)
{
    struct place best = {NOTHING, ""};
    for (char *frame; best.worth != OWN_LINE && (frame = strsep(&frames, "\3"));) {
        uint64_t offset = strtoull(frame, &frame, 16);
        if (*frame != ':')
            break;
        struct place place = place_in(module_of(frame + 1), frame + 1, offset);
        if (place.worth > best.worth)
            best = place;
    }
    return best;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct place best = best_place(argv[i]);
        if (best.worth == NOTHING)
            return EXIT_FAILURE;
        printf("%c%s%c", best.worth == OWN_LINE ? '+' : '-', best.name, '\0');
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
