/* The same program, for the C++ compiler. */
#include "hello.c"
