/* The table of settings, and reading it from the environment. */
#include "base/settings.h"
#include "base/error.h"
#include <limits.h>
#include <stdlib.h>

struct settings settings;

static const struct setting {
    const char *name;
    int *value;
    const char *meaning;
} table[] = {
    {"TUTTI_CORES", &settings.cores, "the number of cores that this machine's ranks share"},
};

static int parse(const struct setting *setting, const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 0 || number > INT_MAX)
        error_die("%s=%s is not a whole number; it sets %s", setting->name, text, setting->meaning);
    return (int)number;
}

void settings_read(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(table); i++) {
        const char *text = getenv(table[i].name);
        if (text && *text)
            *table[i].value = parse(&table[i], text);
    }
}
