/* The environment variables that the library reads. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

extern struct settings {
    int cores; /* 0 to find out */
} settings;

/* Ends the process, naming the variable, if one has a bad value. */
void settings_read(void);

#endif
