/* Adding to a text. */
#include "check/text.h"
#include "base/integers.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void text_add(struct text *text, const char *format, ...)
{
    int64_t room = sizeof text->data - text->length;
    va_list values;
    va_start(values, format);
    int wanted = vsnprintf(text->data + text->length, room, format, values);
    va_end(values);
    text->length += min64(max64(wanted, 0), room - 1);
}

void text_add_ordinal(struct text *text, int64_t number)
{
    static const char endings[][3] = {"th", "st", "nd", "rd"};
    bool is_regular = number % 10 > 3 || number % 100 / 10 == 1;
    text_add(text, "%" PRId64 "%s", number, endings[is_regular ? 0 : number % 10]);
}
