/* Writing many short runs through a mapping of the file, which takes a page fault for each page
 * instead of a system call for each run, and still touches no byte between them. */
#ifndef IO_MAPPED_H
#define IO_MAPPED_H

#include "io/disk.h"
#include "io/view.h"

/* For an ascending stretch. Returns how many of its first bytes it wrote. That is none where this
 * would not pay, and it stops at any trouble, so the caller writes the rest and learns the cause.
 */
int64_t mapped_write(struct disk *disk, const struct view *view, struct stretch stretch,
                     char *memory);

#endif
