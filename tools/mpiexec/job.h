/* Runs a job from start to end. */
#pragma once

#include "guard.h"
#include "options.h"

/* Returns mpiexec's exit status, once every process of the job is gone. */
int job_run(struct options *options, struct guard *guard);
