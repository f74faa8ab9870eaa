/* Between Fortran's blank-padded strings and C's. */
#include "fortran/text.h"
#include "base/integers.h"
#include "base/memory.h"
#include <string.h>

char *string_from_fortran(const char *text, size_t length, bool skips_leading_blanks)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    for (; skips_leading_blanks && length > 0 && *text == ' '; length--)
        text++;
    char *copy = memory_array(length + 1, 1);
    memcpy(copy, text, length);
    return copy;
}

struct string_result string_result_new(int64_t capacity)
{
    /* Some capacities leave out the null character. Until a string is written there is none. */
    size_t size = max64(capacity, 0) + 1;
    return (struct string_result){memset(memory_allocate(size), ' ', size), size};
}

void string_result_end(struct string_result result, char *text, size_t length)
{
    size_t written = strnlen(result.text, result.size);
    if (written < result.size) {
        memset(text, ' ', length);
        memcpy(text, result.text, written < length ? written : length);
    }
    free(result.text);
}
