/* JSON strings. */
#include "profile/json.h"

#include <string.h>

/* The length of the well-formed UTF-8 sequence that starts here with a byte past ASCII, or 0. */
static int sequence_length(const unsigned char *bytes)
{
    static const unsigned least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    int length = *bytes >= 0xf8   ? 0
                 : *bytes >= 0xf0 ? 4
                 : *bytes >= 0xe0 ? 3
                 : *bytes >= 0xc0 ? 2
                                  : 0;
    unsigned code = *bytes & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0
                                                                                        : length;
}

void json_write_string(FILE *file, const char *text)
{
    putc('"', file);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        int length = *next < 0x80 ? 1 : sequence_length(next);
        if (!length)
            fputs("\\ufffd", file);
        else if (*next < ' ' || strchr("\"\\<>&", *next))
            fprintf(file, "\\u%04x", *next);
        else
            fwrite(next, 1, length, file);
        next += length ? length : 1;
    }
    putc('"', file);
}
