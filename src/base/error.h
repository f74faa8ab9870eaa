/* Error codes. Each carries a standard class and, while it is recent, a message of its own. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/compiler.h"
#include <mpi.h>

enum {
    ERROR_MESSAGE_BYTES = 512,
    /* Open MPI's ABI has no room for codes up to MPI_ERR_LASTCODE, and its programs compare codes
     * with classes. There the library's codes stay within it. */
    ERROR_CODES_ARE_HIDDEN = MPI_ERR_LASTCODE < 1000
};

/* Returns a new code of a standard class. Its message is the current MPI function's name, a colon
 * and the text, which names the argument and its value: "dest=7 is not a rank of ...". */
COLD PRINTF_LIKE(2) int error_new(int error_class, const char *format, ...);

/* If the progress thread has made the code, its message gets the current function's name now. */
COLD void error_adopt(int code);

/* The class of one of the library's codes. MPI_Error_string of that then gives the code's message.
 * Any other code is returned as it is. */
COLD int error_show_as_class(int code);

/* Every code passes through this on its way to the program. */
static inline int error_for_program(int code)
{
    return ERROR_CODES_ARE_HIDDEN && code ? error_show_as_class(code) : code;
}

static inline void error_keep_first(int *first, int code)
{
    if (!*first)
        *first = code;
}

/* A class as a number that is the same in all ABIs, and back. MPI_SUCCESS is 0. */
int error_class_to_wire(int error_class);
int error_class_from_wire(int number);

/* The class of any code, the program's own included; -1 if there is no such code. */
int error_class_of(int code);

/* The message of any code; NULL if there is no such code. */
const char *error_message_of(int code);

/* The name of a standard class, such as "MPI_ERR_RANK"; NULL for any other number. */
const char *error_class_name(int error_class);

/* The classes and codes that the program has added, numbered from just above MPI_ERR_LASTCODE up to
 * the value of the MPI_LASTUSEDCODE attribute. */
extern struct added_error {
    int error_class; /* the code itself for a class; MPI_SUCCESS once removed */
    int codes;       /* how many added codes have this one as their class */
    char *message;   /* or NULL */
} * error_added;
extern int error_last_used_code;

/* NULL if the program has not added this code, or has removed it. */
struct added_error *error_find_added(int code);

/* This process's rank in its job, for error_die; -1 until it is known. */
extern int error_rank;

/* For faults that no handler could recover from. The launcher then ends the job. */
COLD PRINTF_LIKE(1) _Noreturn void error_die(const char *format, ...);

#endif
