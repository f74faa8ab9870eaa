/* Between Fortran's blank-padded strings and C's. */
#ifndef FORTRAN_TEXT_H
#define FORTRAN_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy without the trailing blanks, which the caller frees. */
char *string_from_fortran(const char *text, size_t length, bool skips_leading_blanks);

/* Arrays of strings, without leading or trailing blanks, and with NULL after the last. A list of
 * arguments ends at a blank one, and each program's is a row of the matrix. Sentinels give NULL. */
char **commands_from_fortran(const char *texts, size_t length, int count);
char **argv_from_fortran(const char *texts, size_t length);
char ***argvs_from_fortran(const char *texts, size_t length, int count);
void strings_free(char **strings);
void argvs_free(char ***argvs);

/* Room for a C function to write a string in. */
struct string_result {
    char *text;
    size_t size;
};

struct string_result string_result_new(int64_t capacity);

/* If a string was written, copies it to Fortran's, cut or padded to fit. Frees the room. */
void string_result_end(struct string_result result, char *text, size_t length);

#endif
