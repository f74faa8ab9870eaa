/* Text that is put together without the heap, which a crash may have destroyed. */
#ifndef CHECK_TEXT_H
#define CHECK_TEXT_H

#include "base/compiler.h"
#include <stdint.h>

/* What does not fit is left off. */
struct text {
    size_t length;
    char data[8192];
};

PRINTF_LIKE(2) void text_add(struct text *text, const char *format, ...);

/* "1st", "2nd" and so on. */
void text_add_ordinal(struct text *text, int64_t number);

#endif
