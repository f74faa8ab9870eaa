/* Between Fortran's blank-padded strings and C's. */
#ifndef FORTRAN_TEXT_H
#define FORTRAN_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy without the trailing blanks, which the caller frees. */
char *string_from_fortran(const char *text, size_t length, bool skips_leading_blanks);

/* Room for a C function to write a string in. */
struct string_result {
    char *text;
    size_t size;
};

struct string_result string_result_new(int64_t capacity);

/* If a string was written, copies it to Fortran's, cut or padded to fit. Frees the room. */
void string_result_end(struct string_result result, char *text, size_t length);

#endif
