/* Fatal errors, memory, text, settings, threads and a clock. */
#include "support.h"

#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *command_name = "mpiexec";

void die(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", command_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(status);
}

void *allocated(void *memory)
{
    if (!memory)
        die(EXIT_FAILURE, "out of memory");
    return memory;
}

/* For the files that are shared with the library. */
void *memory_array(size_t count, size_t size)
{
    return allocated(calloc(count, size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return allocated(reallocarray(block, count, size));
}

char *memory_copy_of_string(const char *text)
{
    return allocated(strdup(text));
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

char *text_quote(const char *text)
{
    struct buffer quoted = {0};
    buffer_append(&quoted, "'", 1);
    for (const char *next = text; *next; next++) {
        if (*next == '\'' || *next == '!')
            buffer_append(&quoted, (char[]){'\'', '\\', *next, '\''}, 4);
        else
            buffer_append(&quoted, next, 1);
    }
    buffer_append(&quoted, "'", sizeof "'");
    return quoted.bytes;
}

bool text_to_int(const char *text, int *value)
{
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    *value = (int)number;
    return !errno && end != text && !*end && number >= INT_MIN && number <= INT_MAX;
}

bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_is_among(const char *word, size_t length, const char *names)
{
    while (*names) {
        size_t name_length = strcspn(names, " ");
        if (name_length == length && strncmp(word, names, length) == 0)
            return true;
        names += name_length + (names[name_length] == ' ');
    }
    return false;
}

char text_printable_byte(char byte)
{
    return (char)((unsigned char)byte < ' ' || byte == '\x7f' ? '?' : byte);
}

char *text_printable(const char *text)
{
    char *copy = allocated(strdup(text));
    for (char *next = copy; *next; next++)
        *next = text_printable_byte(*next);
    return copy;
}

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

const char *setting_text(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

bool setting_find_least(const char *name, int *least)
{
    static const struct {
        const char *name;
        int least;
    } NUMBERS[] = {{"MPIEXEC_TIMEOUT", -1}, {"TUTTI_FANOUT", 1}, {"TUTTI_HOST_TIMEOUT", 0}};
    for (size_t i = 0; i < LENGTH_OF(NUMBERS); i++) {
        if (strcmp(name, NUMBERS[i].name) == 0) {
            *least = NUMBERS[i].least;
            return true;
        }
    }
    return false;
}

int setting_number(const char *name, int otherwise)
{
    const char *text = setting_text(name);
    int number = otherwise, least = 0;
    setting_find_least(name, &least);
    if (text && (!text_to_int(text, &number) || number < least))
        die(EXIT_USAGE, "%s=%s is not a whole number from %d up", name, text, least);
    return number;
}

void thread_start(void *(*run)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, NULL);
    if (error)
        die(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    if (length > buffer->capacity - buffer->length) {
        buffer->capacity = 2 * buffer->length + length;
        buffer->bytes = allocated(realloc(buffer->bytes, buffer->capacity));
    }
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

void buffer_drop_front(struct buffer *buffer, size_t length)
{
    buffer->length -= length;
    if (buffer->length == 0)
        buffer_free(buffer);
    else
        memmove(buffer->bytes, buffer->bytes + length, buffer->length);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
