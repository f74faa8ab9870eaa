/* Care for a process that is not ours: it may take signals, have threads that hold its streams,
 * lack its standard descriptors, or run under tight limits. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* Waits up to so many nanoseconds, whatever signals come, and returns whether the descriptor has
 * the poll events. Both are async-signal-safe. */
bool process_await(int descriptor, short events, int64_t nanoseconds);
void process_pause(int64_t nanoseconds);

/* Writes out what the program's streams hold. */
void process_flush_streams(void);

/* Keeps the library's descriptors off the numbers of standard streams that are closed. */
void process_reserve_standard_descriptors(void);

/* Whether so many more descriptors, up to 64, could be opened. */
bool process_has_spare_descriptors(int count);

/* As ftruncate, for a memfd. */
int process_size_shared_memory(int memory, int64_t bytes);

/* As strerror for making or mapping that, with the limit to look at. */
const char *process_shared_memory_error(int error);

#endif
