/* The error classes and codes that the program has added. */
#ifndef BASE_ERROR_ADDED_H
#define BASE_ERROR_ADDED_H

struct added_error {
    int error_class; /* the code itself for a class; MPI_SUCCESS once removed */
    int codes;       /* how many added codes have this one as their class */
    char *message;   /* or NULL */
};

/* NULL if the program has not added this code, or has removed it. */
struct added_error *error_find_added(int code);

#endif
