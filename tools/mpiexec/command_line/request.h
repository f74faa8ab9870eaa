/* What a command line asks for. */
#pragma once

#include "hardware/binding.h"

#include <stdbool.h>

/* Linux has no more process ids than this. */
enum { MAX_RANKS = 1 << 22 };

/* NAME=VALUE strings; a later one overrides an earlier one. */
struct variables {
    char **entries;
    int count;
};

/* One section of `a : b : c`. */
struct program {
    char **argv;
    int ranks;             /* 0 if not given, until the job is planned */
    char *hosts;           /* NULL if not given */
    const char *directory; /* NULL for mpiexec's own */
    struct variables variables;
    const char *inherited; /* the only variables that it inherits, between commas; NULL for all */
};

/* In a pattern, %r stands for the rank and %h for its host. */
struct output_style {
    const char *label;    /* a pattern that starts each line, or NULL */
    const char *files[2]; /* patterns for standard output and error, or NULL */
    bool is_copied;       /* what goes to a file is printed too */
    bool is_timed, is_merged;
};

struct options {
    struct program *programs;
    int program_count;
    int ranks; /* 0 until the job is planned */
    const char *hostfile;
    int ranks_per_host; /* 0 to go by slots */
    bool map_by_node;
    enum { RANKS_AS_MAPPED, RANKS_BY_SLOT, RANKS_BY_NODE } numbering;
    char **rank_hosts; /* from a rank file, by rank, and then NULL; or NULL */
    struct variables variables;
    const char *inherited; /* for the programs that have none of their own */
    struct binding binding;
    bool counts_hwthreads; /* as the CPUs of which a rank gets several */
    struct output_style output;
    bool has_no_input, prints_statuses;
    bool holds_ranks;    /* in MPI_Init, for a debugger */
    bool outlives_ranks; /* see survival.h */
    char **file_texts;   /* of the files that options name, in order, and then NULL; or NULL */
    int timeout;         /* in seconds; 0 for none, or -1 if not given */
    const char *profile; /* a folder, or NULL */
    int gpus_per_rank;   /* 0 to assign none */
    bool report_bindings;
};
