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
    int connect_seconds;
    int verbose;
    int universe_size;     /* 0 if it is not known */
    const char *interface; /* NULL to find out */
} settings;

struct setting {
    const char *name;
    int *value; /* NULL if it is text */
    const char *meaning;
    const char *words; /* its values from 0 up, between bars; or NULL if it is a number */
    const char **text;
};

extern const struct setting settings_table[];
extern const int settings_count;

/* The word for a value, which has `length` characters; NULL if there is none. */
const char *setting_word(const struct setting *setting, int value, int *length);

void setting_write_text(const struct setting *setting, const char *text);

/* Only its first call reads. That ends the process, naming the variable, if one has a bad value. */
void settings_read(void);

#endif
