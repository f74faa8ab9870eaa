/* Executables and libraries. These calls use no heap, and are safe in a signal handler. */
#ifndef BASE_PROGRAM_FILE_H
#define BASE_PROGRAM_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct program_file {
    uintptr_t start; /* where its first byte is mapped */
    uintptr_t end;   /* of the mapping that holds the address */
    uint64_t offset; /* of the address, in the file */
    char path[PATH_MAX];
};

/* Finds the file that a process has mapped at an address. */
bool program_file_at(pid_t pid, uintptr_t address, struct program_file *file);

/* Completes a path that is relative to the folder of this library. */
bool program_file_beside_library(const char *relative, char *path, size_t capacity);

/* Starts a program with no environment, which writes to `output`. Returns its process, or -1. */
pid_t program_file_start(char *const *arguments, int output);

/* Runs it so with one argument. Returns whether it wrote any output. */
bool program_file_run(const char *path, const char *argument, char *output, size_t capacity);

#endif
