/* The table of settings, and reading it from the environment. */
#include "base/settings.h"
#include "base/error.h"
#include "base/memory.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct settings settings = {.stall_milliseconds = 250, .standstill_seconds = 30};

static const struct setting {
    const char *name;
    int *value;
    const char *meaning;
    const char *words; /* its values from 0 up, between bars; or NULL if it is a number */
} table[] = {
    {"TUTTI_CORES", &settings.cores, "the number of cores that this machine's ranks share", NULL},
    {"TUTTI_CHECK", &settings.check, "how the program's use of MPI is checked", "on|warn|strict"},
    {"TUTTI_STALL", &settings.stall_milliseconds,
     "the milliseconds for which a rank waits before it looks for a deadlock", NULL},
    {"TUTTI_STANDSTILL", &settings.standstill_seconds,
     "the seconds after which waits are shown that may or may not be a deadlock", NULL},
    {"TUTTI_VERBOSE", &settings.verbose, "whether a job says how its hosts are joined", "0|1"},
};

static int parse_number(const struct setting *setting, const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 0 || number > INT_MAX)
        error_die("%s=%s is not a whole number; it sets %s", setting->name, text, setting->meaning);
    return (int)number;
}

static int parse_word(const struct setting *setting, const char *text)
{
    const char *word = setting->words;
    for (int value = 0; *word; value++) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncmp(word, text, length) == 0)
            return value;
        word += length + (word[length] == '|');
    }
    error_die("%s=%s is not one of %s; it sets %s", setting->name, text, setting->words,
              setting->meaning);
}

void settings_read(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(table); i++) {
        const char *text = getenv(table[i].name);
        if (text && *text)
            *table[i].value = (table[i].words ? parse_word : parse_number)(&table[i], text);
    }
    const char *interface = getenv("TUTTI_INTERFACE");
    settings.interface = interface && *interface ? memory_copy_of_string(interface) : NULL;
}
