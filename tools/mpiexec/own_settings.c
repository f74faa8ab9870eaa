/* Reading the commands' settings from the environment. */
#include "own_settings.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

const char *setting_text(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

bool setting_find_least(const char *name, int *least)
{
    static const struct {
        const char *name;
        int least;
    } NUMBERS[] = {{"MPIEXEC_TIMEOUT", -1}, {"TUTTI_FANOUT", 1}, {"TUTTI_HOST_TIMEOUT", 0}};
    for (size_t i = 0; i < LENGTH_OF(NUMBERS); i++) {
        if (strcmp(name, NUMBERS[i].name) == 0) {
            *least = NUMBERS[i].least;
            return true;
        }
    }
    return false;
}

int setting_number(const char *name, int otherwise)
{
    const char *text = setting_text(name);
    int number = otherwise, least = 0;
    setting_find_least(name, &least);
    if (text && (!text_to_int(text, &number) || number < least))
        die(EXIT_USAGE, "%s=%s is not a whole number from %d up", name, text, least);
    return number;
}
