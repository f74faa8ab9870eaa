/* The table of settings. The commands link this file too, so it uses no other of the library. */
#include "base/settings.h"
#include "base/compiler.h"
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings settings = {.stall_milliseconds = 250,
                            .standstill_seconds = 10,
                            .shuffle = -1,
                            .connect_seconds = 3600,
                            .progress_thread = 1,
                            .rdma = 1};

const struct setting settings_table[] = {
    {"TUTTI_CORES", &settings.cores, "the number of cores that this machine's ranks share",
     .words = NULL},
    {"TUTTI_CHECK", &settings.check, "how the program's use of MPI is checked",
     .words = "on|warn|strict"},
    {"TUTTI_STALL", &settings.stall_milliseconds,
     "the milliseconds for which a rank waits before it looks for a deadlock", .words = NULL},
    {"TUTTI_STANDSTILL", &settings.standstill_seconds,
     "the seconds after which waits are shown that may or may not be a deadlock", .words = NULL},
    {"TUTTI_SHUFFLE", &settings.shuffle,
     "the seed from which orders that MPI leaves open are varied", .least = -1},
    {"TUTTI_UNIVERSE_SIZE", &settings.universe_size, "the attribute MPI_UNIVERSE_SIZE",
     .words = NULL},
    {"TUTTI_CONNECT_TIMEOUT", &settings.connect_seconds,
     "the seconds for which MPI_Comm_connect waits to be accepted", .words = NULL},
    {"TUTTI_VERBOSE", &settings.verbose, "whether a job says how its hosts are joined",
     .words = "0|1"},
    {"TUTTI_PROGRESS_THREAD", &settings.progress_thread,
     "whether a thread makes progress while the program is outside MPI", .words = "0|1"},
    {"TUTTI_SLEEP", &settings.sleep, "whether a rank sleeps in a long wait",
     .words = "auto|never|always"},
    {"TUTTI_RDMA", &settings.rdma, "whether adapters carry out puts and gets, and reach GPUs",
     .words = "0|1"},
    {"TUTTI_INTERFACE", NULL, "the network interface between hosts", .text = &settings.interface},

    /* These have no place in `settings`: whoever needs one reads it. MPI_T lists those above. */
    {"TUTTI_ALONE", NULL, "whether each task of a launcher without PMI is a job of its own",
     .words = "0|1", .otherwise = "0"},
    {"TUTTI_PRETEND", NULL, "the job that a lone process pretends to be in, to count its messages",
     .otherwise = NULL},
    {"TUTTI_KEEP_MPICH", NULL, "whether mpiexec leaves prebuilt programs on their own MPI",
     .words = "0|1", .otherwise = "0"},
    {"TUTTI_REMOTE_SHELL", NULL, "the command with which mpiexec reaches other hosts",
     .is_free_text = true},
    {"TUTTI_FANOUT", NULL, "the number of hosts on which one host starts mpiexec's agents",
     .otherwise = "32", .least = 1},
    {"TUTTI_HOST_TIMEOUT", NULL, "the seconds of silence after which mpiexec gives a host up",
     .otherwise = "60"},
    {"MPIEXEC_TIMEOUT", NULL, "the seconds after which mpiexec stops a job", .least = -1},
    {"TUTTI_GRACE", NULL, "the seconds that ranks get to save their work when a signal stops a job",
     .otherwise = "60"},
    {"TUTTI_CC", NULL, "the compiler that mpicc runs", .otherwise = "cc", .is_free_text = true},
    {"TUTTI_CXX", NULL, "the compiler that mpicxx runs", .otherwise = "c++", .is_free_text = true},
    {"TUTTI_FC", NULL, "the compiler that mpifort runs", .otherwise = "gfortran",
     .is_free_text = true},

    /* These are no settings, and no misspellings either. */
    {.name = "TUTTI_LOCAL_RANK"},
    {.name = "TUTTI_LOCAL_SIZE"},
    {.name = "TUTTI_PARENT_PORT"},
    {.name = "TUTTI_REPORT_BINDINGS"},
    {.name = "TUTTI_TEST_SEED"},
    /* Sites' module files like to set these. */
    {.name = "TUTTI_ROOT"},
    {.name = "TUTTI_HOME"},
    {.name = "TUTTI_DIR"},
    {.name = "TUTTI_PREFIX"},
    {.name = "TUTTI_VERSION"},
};
const int settings_count = ARRAY_LENGTH(settings_table);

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

bool setting_parse(const struct setting *setting, const char *text, int *value)
{
    if (!setting->words) {
        char *end;
        long number = strtol(text, &end, 10);
        *value = (int)number;
        return !*end && number >= setting->least && number <= INT_MAX;
    }
    const char *word;
    int length;
    for (*value = 0; (word = setting_word(setting, *value, &length)); ++*value)
        if (strncmp(word, text, length) == 0 && !text[length])
            return true;
    return false;
}

const struct setting *setting_named(const char *entry)
{
    size_t length = strcspn(entry, "=");
    for (int i = 0; i < settings_count; i++)
        if (strncmp(entry, settings_table[i].name, length) == 0 && !settings_table[i].name[length])
            return &settings_table[i];
    return NULL;
}

enum { LONGEST_NAME = 64 }; /* the rest of a longer one is not compared */

/* How many letters must be added, dropped or changed, whatever their case (Levenshtein). */
static int count_edits(const char *given, int length, const char *name)
{
    int row[LONGEST_NAME + 1];
    for (int i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= length; i++) {
            int changed = diagonal + (toupper((unsigned char)given[i - 1]) != *name);
            int shifted = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = changed < shifted ? changed : shifted;
        }
    }
    return row[length];
}

const struct setting *setting_meant_by(const char *entry)
{
    if (strncmp(entry, "TUTTI_", strlen("TUTTI_")) != 0 || setting_named(entry))
        return NULL;
    size_t length = strcspn(entry, "=");
    const struct setting *nearest = NULL;
    int fewest = INT_MAX;
    for (const struct setting *each = settings_table; each < settings_table + settings_count;
         each++) {
        int edits =
            count_edits(entry, length < LONGEST_NAME ? (int)length : LONGEST_NAME, each->name);
        if (each->meaning && edits < fewest) {
            nearest = each;
            fewest = edits;
        }
    }
    return nearest;
}

void setting_warn_if_misspelt(const char *entry)
{
    const struct setting *meant = setting_meant_by(entry);
    if (meant)
        fprintf(stderr, "tutti: warning: %.*s is not a setting; the nearest is %s\n",
                (int)strcspn(entry, "="), entry, meant->name);
}
