/* Parses mpiexec's command line. One table gives the options and their help. */
#include "command_line/options.h"

#include "base/settings.h"
#include "command_line/placing.h"
#include "command_line/showing.h"
#include "common/substitution.h"
#include "common/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Cuts "name=value" in two. Returns the value, or NULL if there is none. */
static char *split_value(char *word)
{
    strsep(&word, "=");
    return word;
}

static void take_variable(struct parser *parser, struct variables *variables)
{
    char *name = allocated(strdup(parser_take_value(parser)));
    const char *value = split_value(name);
    variables_add(variables, name, value ? value : parser_take_value(parser));
    free(name);
}

static void set_program_variable(struct parser *parser)
{
    take_variable(parser, &parser->program->variables);
}

static void set_job_variable(struct parser *parser)
{
    take_variable(parser, &parser->options->variables);
}

static void export_variable(struct parser *parser)
{
    bool first = parser->program == parser->options->programs;
    char *name = allocated(strdup(parser_take_value(parser)));
    const char *value = split_value(name);
    if (!value)
        value = getenv(name);
    if (value)
        variables_add(first ? &parser->options->variables : &parser->program->variables, name,
                      value);
    free(name);
}

static void set_ranks(struct parser *parser)
{
    parser->program->ranks = parser_ranks(parser, parser_take_value(parser));
}

static void set_word_count(struct parser *parser)
{
    if (!text_to_int(parser_take_value(parser), &parser->word_count) || parser->word_count < 1)
        die(EXIT_USAGE, "%s needs a positive number", parser->option);
}

static void set_universe_size(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    parser_ranks(parser, value);
    variables_add(&parser->options->variables, "TUTTI_UNIVERSE_SIZE", value);
}

static void add_hosts(struct parser *parser)
{
    char *earlier = parser->program->hosts;
    parser->program->hosts = text_format("%s%s%s", earlier ? earlier : "", earlier ? "," : "",
                                         parser_take_value(parser));
    free(earlier);
}

static void set_hostfile(struct parser *parser)
{
    if (parser->options->hostfile)
        die(EXIT_USAGE, "a job has one hostfile; -host gives a program hosts of its own");
    parser->options->hostfile = parser_take_value(parser);
}

static void set_directory(struct parser *parser)
{
    parser->program->directory = parser_take_value(parser);
}

static void set_input(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    if (!text_is_among(value, strlen(value), "0 none"))
        die(EXIT_USAGE, "%s takes 0 or none, not '%s'; other ranks can open a file themselves",
            parser->option, value);
    parser->options->has_no_input = *value == 'n';
}

static void print_statuses(struct parser *parser)
{
    parser->options->prints_statuses = true;
}

static void outlive_ranks(struct parser *parser)
{
    parser->options->outlives_ranks = true;
}

static void set_fault_tolerance(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    parser->options->outlives_ranks = text_is_among(value, strlen(value), "ulfm mpi yes true 1");
    if (!parser->options->outlives_ranks && !text_is_among(value, strlen(value), "no none false 0"))
        die(EXIT_USAGE, "%s takes ulfm or no, not '%s'", parser->option, value);
}

static void limit_job_variables(struct parser *parser)
{
    parser->options->inherited = parser_take_value(parser);
}

static void limit_program_variables(struct parser *parser)
{
    parser->program->inherited = parser_take_value(parser);
}

static void set_interface(struct parser *parser)
{
    variables_add(&parser->options->variables, "TUTTI_INTERFACE", parser_take_value(parser));
}

static void set_remote_shell(struct parser *parser)
{
    setenv("TUTTI_REMOTE_SHELL", parser_take_value(parser), 1);
}

static void set_launcher(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    if (strcmp(value, "fork") == 0) /* the host's name becomes $0 */
        setenv("TUTTI_REMOTE_SHELL", "sh -c 'exec sh -c \"$1\"'", 1);
    else if (text_is_among(value, strlen(value), "ssh rsh"))
        setenv("TUTTI_REMOTE_SHELL", value, 0);
    else if (strcmp(value, "slurm") != 0)
        die(EXIT_USAGE,
            "%s takes ssh, rsh, slurm or fork, not '%s'; TUTTI_REMOTE_SHELL names any other",
            parser->option, value);
}

static void set_jobs_file(struct parser *parser)
{
    if (parser->jobs_file)
        die(EXIT_USAGE, "%s: a job has one such file", parser->option);
    parser->jobs_file = parser_take_value(parser);
    parser->jobs_text = parser_read_file(parser, parser->jobs_file);
}

static void set_gpus_per_rank(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    if (!text_to_int(value, &parser->options->gpus_per_rank) || parser->options->gpus_per_rank < 1)
        die(EXIT_USAGE, "%s needs a positive number, not '%s'", parser->option, value);
}

static void set_report_bindings(struct parser *parser)
{
    parser->options->report_bindings = true;
    /* Only a rank knows its adapter. */
    variables_add(&parser->options->variables, "TUTTI_REPORT_BINDINGS", "1");
}

static void set_check(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    if (!text_is_among(value, strlen(value), "on warn strict"))
        die(EXIT_USAGE, "%s takes on, warn or strict, not '%s'", parser->option, value);
    variables_add(&parser->options->variables, "TUTTI_CHECK", value);
}

static void set_shuffle(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    int seed;
    if (!setting_parse(setting_named("TUTTI_SHUFFLE"), value, &seed) || seed < 0)
        die(EXIT_USAGE, "%s takes a whole number as its seed, not '%s'", parser->option, value);
    variables_add(&parser->options->variables, "TUTTI_SHUFFLE", value);
}

static void set_timeout(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    if (!text_to_int(value, &parser->options->timeout) || parser->options->timeout < 0)
        die(EXIT_USAGE, "%s needs a whole number of seconds, not '%s'", parser->option, value);
}

static void set_profile(struct parser *parser)
{
    parser->options->profile = parser_take_value(parser);
    if (!*parser->options->profile || *parser->options->profile == '-')
        die(EXIT_USAGE, "%s needs a folder, not '%s'", parser->option, parser->options->profile);
}

static void keep_mpich(struct parser *parser)
{
    variables_add(&parser->options->variables, SUBSTITUTION_OFF_SETTING, "1");
}

static void ignore(struct parser *parser)
{
    (void)parser;
}

static void ignore_value(struct parser *parser)
{
    parser_take_value(parser);
}

static void set_display(struct parser *parser)
{
    const char *value = parser_take_value(parser);
    if (!strcasestr(value, "map") && !strcasestr(value, "bind"))
        die(EXIT_USAGE, "%s takes map or bindings, not '%s'", parser->option, value);
    set_report_bindings(parser);
}

/* Most of Open MPI's parameters tune parts that Tutti does not have. */
static void set_parameter(struct parser *parser)
{
    static const struct {
        const char *names;
        void (*apply)(struct parser *parser);
    } PARAMETERS[] = {
        {"rmaps_base_mapping_policy rmaps_default_mapping_policy", placing_map_by},
        {"rmaps_base_ranking_policy rmaps_default_ranking_policy", placing_rank_by},
        {"hwloc_base_binding_policy hwloc_default_binding_policy", placing_bind_to},
        {"plm_rsh_agent plm_ssh_agent", set_remote_shell},
    };
    const char *name = parser_take_value(parser);
    void (*apply)(struct parser * parser) = ignore_value;
    for (size_t i = 0; i < LENGTH_OF(PARAMETERS); i++)
        if (text_is_among(name, strlen(name), PARAMETERS[i].names))
            apply = PARAMETERS[i].apply;
    apply(parser);
}

static void print_version(struct parser *parser)
{
    (void)parser;
    /* Tools choose their options by the names that they find here. */
    puts("mpiexec (Tutti) " TUTTI_VERSION
         "\nIt takes the options of Open MPI and of MPICH's HYDRA.");
    exit(EXIT_SUCCESS);
}

static void print_help(struct parser *parser);

static const struct {
    const char *names; /* each works after one dash or two */
    void (*apply)(struct parser *parser);
    const char *usage, *help;
} OPTIONS[] = {
    {"n np c", set_ranks, "-n, -np N",
     "start N ranks of this program (default: one for each slot)"},
    {"host hosts H", add_hosts, "-host A,B:4", "run on these hosts; :4 gives one 4 slots"},
    {"hostfile machinefile f", set_hostfile, "-hostfile FILE", "run on the hosts in this file"},
    {"ppn N npernode perhost", placing_per_host, "-ppn N", "put N ranks on each host"},
    {"npersocket", placing_per_socket, NULL, NULL},
    {"map-by", placing_map_by, "--map-by POLICY", "slot, node, socket, numa, ppr:N:OBJECT; :PE=N"},
    {"rank-by", placing_rank_by, "--rank-by POLICY", "slot, node, fill or span"},
    {"rankfile rf", placing_rank_file, "--rankfile FILE", "place each rank as this file says"},
    {"configfile app", set_jobs_file, "-configfile FILE", "run the programs on this file's lines"},
    {"wdir wd", set_directory, "-wdir DIR", "start this program in DIR"},
    {"env", set_program_variable, "-env NAME VALUE", "set a variable for this program"},
    {"genv", set_job_variable, "-genv NAME VALUE", "set a variable for every program"},
    {"x", export_variable, "-x NAME[=VALUE]", "as -genv before the first program, then as -env"},
    {"genvlist", limit_job_variables, NULL, NULL},
    {"envlist", limit_program_variables, NULL, NULL},
    {"iface", set_interface, NULL, NULL},
    {"launcher bootstrap", set_launcher, NULL, NULL},
    {"launcher-exec bootstrap-exec", set_remote_shell, NULL, NULL},
    {"l tag-output prepend-rank", showing_tag, "-l, --tag-output",
     "start each line of output with its rank"},
    {"prepend-pattern", showing_label, NULL, NULL},
    {"timestamp-output", showing_timestamps, "--timestamp-output", "start each line with the time"},
    {"merge-stderr-to-stdout", showing_merge, NULL, NULL},
    {"outfile-pattern outfile", showing_output_file, "-outfile PATTERN",
     "write output to files; %r is the rank, and %h its host"},
    {"errfile-pattern errfile", showing_error_file, "-errfile PATTERN", "the same for errors"},
    {"output-filename", showing_folder, NULL, NULL},
    {"output", showing_any, NULL, NULL},
    {"stdin s", set_input, NULL, NULL},
    {"print-all-exitcodes", print_statuses, NULL, NULL},
    {"bind-to binding", placing_bind_to, "--bind-to LEVEL", LEVEL_NAMES},
    {"cpus-per-rank cpus-per-proc", placing_cpus_per_rank, NULL, NULL},
    {"cpu-set cpu-list", placing_cpu_set, "--cpu-set LIST", "use only these cores of each host"},
    {"use-hwthread-cpus", placing_count_hwthreads, NULL, NULL},
    {"gpus-per-rank gpus-per-proc", set_gpus_per_rank, "--gpus-per-rank N",
     "give each rank the N GPUs nearest to its cores"},
    {"report-bindings display-map print-rank-map", set_report_bindings, "--report-bindings",
     "print each rank's host, cores and GPUs"},
    {"display", set_display, NULL, NULL},
    {"check", set_check, "--check=MODE", "set TUTTI_CHECK to on, warn or strict"},
    {"shuffle", set_shuffle, "--shuffle SEED",
     "vary the orders that MPI leaves open, to show races"},
    {"timeout", set_timeout, "--timeout SECONDS", "then say where the ranks are, and stop the job"},
    {"profile", set_profile, "--profile DIR", "say where the time went, and write a report to DIR"},
    {"with-ft", set_fault_tolerance, "--with-ft ulfm", "go on when a rank dies or a host is lost"},
    {"keep-mpich", keep_mpich, "--keep-mpich",
     "leave programs built with MPICH or Open MPI on their own library"},
    {"usize", set_universe_size, "-usize N", "set MPI_UNIVERSE_SIZE"},
    {"argc", set_word_count, "-argc N",
     "the program and its arguments are N words, colons and all"},
    {"h help", print_help, "-h, --help", "print this help"},
    {"V version", print_version, "-V, --version", "print the version"},
    {"mca gmca omca prtemca pmixmca gprtemca gpmixmca", set_parameter, NULL, NULL},
    {"disable-auto-cleanup enable-recovery", outlive_ranks, NULL, NULL},
    /* Other launchers need these for what this one does anyway. */
    {"allow-run-as-root oversubscribe envall genvall noprefix q quiet v verbose ordered-output "
     "disable-hostname-propagation disable-x",
     ignore, NULL, NULL},
    {"memory-alloc-kinds mpi-memory-alloc-kinds prefix rmk", ignore_value, NULL, NULL},
};

/* Each is short for another option with a value. */
static const struct {
    const char *names;
    void (*apply)(struct parser *parser);
    char *value;
} SHORTHANDS[] = {
    {"pernode", placing_per_host, "1"},        {"bynode rr", placing_map_by, "node"},
    {"byslot bycore", placing_map_by, "slot"}, {"bysocket", placing_map_by, "socket"},
    {"bind-to-core", placing_bind_to, "core"}, {"bind-to-socket", placing_bind_to, "socket"},
    {"bind-to-none", placing_bind_to, "none"}, {"genvnone", limit_job_variables, ""},
    {"envnone", limit_program_variables, ""},
};

static const struct {
    const char *names, *advice;
} REFUSED[] = {
    {"nooversubscribe", "give a host max_slots in a hostfile"},
    {"nolocal", "name the other hosts with -host or -hostfile"},
    {"grr", "use -ppn"},
    {"path", "give the program's path, or set PATH with -env"},
    {"soft arch file", "name the hosts, and give each program its exact -n"},
    {"membind", "run the program under numactl"},
    {"preload-binary preload-files", "put the files where all hosts see them"},
    {"xterm debug debugger tv gdb gdba gtool", "start the debugger as the program of its ranks"},
    {"xml xml-file", "use --tag-output, or -outfile for a file of each rank"},
    {"enable-x", "pass the display with -x DISPLAY"},
    {"tune am amca", "tutti settings lists what can be set"},
    {"dvm ompi-server nameserver", "jobs connect to each other without a server"},
    {"get-stack-traces report-state-on-timeout", "--timeout says where the ranks are"},
    {"check_mpi trace aps mps", "use --check=strict or --profile"},
};

static void print_help(struct parser *parser)
{
    (void)parser;
    puts("Usage: mpiexec [OPTIONS] PROGRAM [ARGS] [: [OPTIONS] PROGRAM [ARGS]]...\n"
         "Runs the programs as one MPI job: on the hosts given, or else on those of the\n"
         "scheduler's allocation, or else on this machine, which counts as one slot.\n");
    for (size_t i = 0; i < LENGTH_OF(OPTIONS); i++)
        if (OPTIONS[i].usage)
            printf("  %-18s %s\n", OPTIONS[i].usage, OPTIONS[i].help);
    puts("\nRanks inherit the environment, and rank 0 reads standard input. By default the ranks\n"
         "get equal shares of the cores; with more ranks than cores they are not bound.\n"
         "The exit status is that of the first rank to fail.");
    exit(EXIT_SUCCESS);
}

static void parse_option(struct parser *parser, char *word)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    char *equals = strchr(word, '=');
    parser->option = word;
    parser->attached_value = equals ? equals + 1 : NULL;
    for (size_t i = 0; i < LENGTH_OF(OPTIONS); i++) {
        if (text_is_among(name, strcspn(name, "="), OPTIONS[i].names)) {
            OPTIONS[i].apply(parser);
            if (parser->attached_value)
                die(EXIT_USAGE, "%s: this option takes no value", word);
            return;
        }
    }
    for (size_t i = 0; i < LENGTH_OF(SHORTHANDS) && !equals; i++) {
        if (text_is_among(name, strlen(name), SHORTHANDS[i].names)) {
            parser->attached_value = SHORTHANDS[i].value;
            SHORTHANDS[i].apply(parser);
            return;
        }
    }
    for (size_t i = 0; i < LENGTH_OF(REFUSED); i++)
        if (text_is_among(name, strcspn(name, "="), REFUSED[i].names))
            die(EXIT_USAGE, "%s is not supported; %s", word, REFUSED[i].advice);
    die(EXIT_USAGE, "unknown option '%s'; see mpiexec --help", word);
}

static void parse_options(struct parser *parser)
{
    while (*parser->next && **parser->next == '-') {
        char *word = *parser->next++;
        if (strcmp(word, "--") == 0)
            break;
        parse_option(parser, word);
    }
}

/* Parses a program and its arguments. Returns whether a colon follows. */
static bool parse_program(struct parser *parser)
{
    parser->program->argv = parser->next;
    while (*parser->next && (parser->word_count-- > 0 || strcmp(*parser->next, ":") != 0))
        parser->next++;
    parser->word_count = 0;
    if (parser->next == parser->program->argv)
        die(EXIT_USAGE, "no program to run; see mpiexec --help");
    if (!*parser->next)
        return false;
    *parser->next++ = NULL;
    return true;
}

/* Options that came with no program stay for the next one. */
static void start_section(struct parser *parser)
{
    struct options *options = parser->options;
    if (parser->program && !parser->program->argv)
        return;
    options->programs = allocated(
        reallocarray(options->programs, options->program_count + 1, sizeof *options->programs));
    *(parser->program = &options->programs[options->program_count++]) = (struct program){0};
}

/* A command line or a line of a file. It may end before a program only if a file is to follow. */
static void parse_line(struct parser *parser, char **words)
{
    parser->next = words;
    do {
        start_section(parser);
        parse_options(parser);
    } while ((*parser->next || !parser->jobs_file) && parse_program(parser));
}

static void parse_jobs_file(struct parser *parser)
{
    if (parser->program->argv || parser->options->program_count > 1)
        die(EXIT_USAGE, "with %s, all programs must be in that file", parser->jobs_file);
    int line = 1;
    char *rest = parser->jobs_text;
    for (char **words; (words = parser_take_line(&rest, parser->jobs_file, &line));)
        parse_line(parser, words);
    if (!parser->program->argv)
        die(EXIT_USAGE, "%s ends with no program to run", parser->jobs_file);
    free(parser->jobs_text);
}

void options_parse(struct options *options, char **argv, char **file_texts)
{
    *options = (struct options){.timeout = -1};
    struct parser parser = {.options = options, .given_texts = file_texts};
    parse_line(&parser, argv + (*argv != NULL));
    if (parser.jobs_file)
        parse_jobs_file(&parser);
    placing_finish(options);
}

static const char *find_variable(const struct variables *variables, const char *name,
                                 const char *otherwise)
{
    size_t length = strlen(name);
    for (int i = variables->count; i-- > 0;)
        if (text_starts_with(variables->entries[i], name) && variables->entries[i][length] == '=')
            return variables->entries[i] + length + 1;
    return otherwise;
}

const char *options_variable(const struct options *options, const struct program *program,
                             const char *name)
{
    return find_variable(&program->variables, name,
                         find_variable(&options->variables, name, getenv(name)));
}
