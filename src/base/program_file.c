/* Reading a process's memory map, and running a helper. */
#include "base/program_file.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH", and lines go up in address. */
static bool line_has_address(char *line, uintptr_t address, struct program_file *file)
{
    uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
    uint64_t offset = strtoull(line + strlen(" rwxp "), &line, 16);
    const char *path = strchr(line, '/');
    if (!path)
        return false;
    if (offset == 0 && strcmp(path, file->path) != 0) {
        file->start = start;
        snprintf(file->path, sizeof file->path, "%s", path);
    }
    file->end = end;
    file->offset = offset + (address - start);
    return start <= address && address < end && strcmp(path, file->path) == 0;
}

bool program_file_at(pid_t pid, uintptr_t address, struct program_file *file)
{
    char lines[PATH_MAX + 128];
    snprintf(lines, sizeof lines, "/proc/%d/maps", pid);
    int maps = open(lines, O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return false;
    bool found = false;
    file->path[0] = '\0';
    ssize_t held = 0, got;
    while (!found && (got = read(maps, lines + held, sizeof lines - held)) > 0) {
        char *line = lines, *end = lines + held + got;
        for (char *stop; !found && (stop = memchr(line, '\n', end - line)); line = stop + 1) {
            *stop = '\0';
            found = line_has_address(line, address, file);
        }
        held = end - line;
        memmove(lines, line, held);
    }
    close(maps);
    return found;
}

/* posix_spawn would allocate its list of descriptors, and fork runs the program's handlers. */
pid_t program_file_start(char *const *arguments, int output)
{
    char *const environment[] = {NULL};
    /* NOLINTBEGIN(clang-analyzer-*): on Linux the child has descriptors of its own */
    pid_t child = vfork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        close(STDERR_FILENO);
        execve(arguments[0], arguments, environment);
        _exit(EXIT_FAILURE);
    }
    /* NOLINTEND(clang-analyzer-*) */
    return child;
}

bool program_file_run(const char *path, const char *argument, char *output, size_t capacity)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    pid_t child = program_file_start((char *[]){(char *)path, (char *)argument, NULL}, ends[1]);
    close(ends[1]);
    ssize_t length = TEMP_FAILURE_RETRY(read(ends[0], output, capacity - 1));
    output[length > 0 ? length : 0] = '\0';
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return length > 0;
}

bool program_file_beside_library(const char *relative, char *path, size_t capacity)
{
    struct program_file library;
    if (!program_file_at(getpid(), (uintptr_t)program_file_beside_library, &library))
        return false;
    int folder_length = (int)(strrchr(library.path, '/') - library.path);
    return (size_t)snprintf(path, capacity, "%.*s/%s", folder_length, library.path, relative) <
           capacity;
}
