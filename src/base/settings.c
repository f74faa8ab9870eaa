/* The table of settings, and reading it from the environment. */
#include "base/settings.h"
#include "base/error.h"
#include "base/memory.h"
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct settings settings = {
    .stall_milliseconds = 250, .standstill_seconds = 30, .connect_seconds = 3600};

const struct setting settings_table[] = {
    {"TUTTI_CORES", &settings.cores, "the number of cores that this machine's ranks share",
     .words = NULL},
    {"TUTTI_CHECK", &settings.check, "how the program's use of MPI is checked",
     .words = "on|warn|strict"},
    {"TUTTI_STALL", &settings.stall_milliseconds,
     "the milliseconds for which a rank waits before it looks for a deadlock", .words = NULL},
    {"TUTTI_STANDSTILL", &settings.standstill_seconds,
     "the seconds after which waits are shown that may or may not be a deadlock", .words = NULL},
    {"TUTTI_UNIVERSE_SIZE", &settings.universe_size, "the attribute MPI_UNIVERSE_SIZE",
     .words = NULL},
    {"TUTTI_CONNECT_TIMEOUT", &settings.connect_seconds,
     "the seconds for which MPI_Comm_connect waits to be accepted", .words = NULL},
    {"TUTTI_VERBOSE", &settings.verbose, "whether a job says how its hosts are joined",
     .words = "0|1"},
    {"TUTTI_INTERFACE", NULL, "the network interface between hosts", .text = &settings.interface},
};
const int settings_count = ARRAY_LENGTH(settings_table);

static int parse_number(const struct setting *setting, const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 0 || number > INT_MAX)
        error_die("%s=%s is not a whole number; it sets %s", setting->name, text, setting->meaning);
    return (int)number;
}

const char *setting_word(const struct setting *setting, int value, int *length)
{
    const char *word = setting->words;
    for (; *word; value--) {
        *length = (int)strcspn(word, "|");
        if (value == 0)
            return word;
        word += *length + (word[*length] == '|');
    }
    return NULL;
}

static int parse_word(const struct setting *setting, const char *text)
{
    const char *word;
    for (int value = 0, length; (word = setting_word(setting, value, &length)); value++)
        if (strncmp(word, text, length) == 0 && !text[length])
            return value;
    error_die("%s=%s is not one of %s; it sets %s", setting->name, text, setting->words,
              setting->meaning);
}

void setting_write_text(const struct setting *setting, const char *text)
{
    free((char *)*setting->text);
    *setting->text = *text ? memory_copy_of_string(text) : NULL;
}

void settings_read(void)
{
    static bool has_read;
    for (int i = 0; !has_read && i < settings_count; i++) {
        const struct setting *setting = &settings_table[i];
        const char *text = getenv(setting->name);
        if (text && setting->text)
            setting_write_text(setting, text);
        else if (text && *text)
            *setting->value = (setting->words ? parse_word : parse_number)(setting, text);
    }
    has_read = true;
}
