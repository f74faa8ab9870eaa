/* What an agent is told of the job: mpiexec's command line and surroundings, and the ranks of its
 * own host and of those below it. */
#pragma once

#include "layout.h"
#include "message.h"
#include "support.h"

/* In mpiexec, before options_parse changes argv. */
void brief_keep_command_line(char **argv);
/* In mpiexec, once the job is planned. */
void brief_prepare(const struct options *options);

/* The brief for `count` hosts from `first`, which counts from this host. */
struct buffer brief_write(const struct layout *layout, int first, int count);

/* In an agent, which takes on mpiexec's environment, folder, umask and limits. */
void brief_read(const struct message *message, struct options *options, struct layout *layout);
