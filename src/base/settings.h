/* The environment variables that the library reads. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

/* False only in a build that measures what checking costs. Each hook on a hot path tests it. */
#ifdef TUTTI_WITHOUT_CHECKING
#define CHECKING 0
#else
#define CHECKING 1
#endif

enum check_mode { CHECK_ON, CHECK_WARN, CHECK_STRICT };

extern struct settings {
    int cores; /* 0 to find out */
    int check; /* enum check_mode */
    int stall_milliseconds;
    int standstill_seconds;
    int verbose;
    const char *interface; /* NULL to find out */
} settings;

/* Ends the process, naming the variable, if one has a bad value. */
void settings_read(void);

#endif
