/* The little of a C library that the auditor needs. Linking the real one would load a second copy
 * of it into every process of a job. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

/* Returns minus the errno value on failure. */
static inline long bare_call(long number, long a, long b, long c, long d)
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}

/* Returns the first `stop`, or else the end. */
static inline const char *bare_find(const char *text, char stop)
{
    while (*text && *text != stop)
        text++;
    return text;
}

static inline size_t bare_length(const char *text)
{
    return bare_find(text, '\0') - text;
}

/* Returns what follows `start`, or NULL if the text does not start with it. */
static inline const char *bare_after(const char *text, const char *start)
{
    while (*start)
        if (*text++ != *start++)
            return NULL;
    return text;
}

/* These write a terminated string, and return its end. */
static inline char *bare_put_part(char *to, const char *from, const char *end)
{
    while (from < end)
        *to++ = *from++;
    *to = '\0';
    return to;
}

static inline char *bare_put(char *to, const char *text)
{
    return bare_put_part(to, text, bare_find(text, '\0'));
}

static inline char *bare_put_number(char *to, size_t number)
{
    if (number >= 10)
        to = bare_put_number(to, number / 10);
    *to++ = (char)('0' + number % 10);
    *to = '\0';
    return to;
}
