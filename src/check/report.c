/* Writing the job's one report. */
#include "check/report.h"
#include "base/error.h"
#include "bootstrap/bootstrap.h"
#include "transport/segment.h"
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { SECONDS_FOR_ANOTHER_REPORT = 10 };

void report_fatal_error(int code)
{
    int error_class = error_class_of(code);
    fflush(NULL);
    if (segment.header && atomic_exchange(&segment.header->failure_reported, true)) {
        sleep(SECONDS_FOR_ANOTHER_REPORT); /* the rank that came first ends the job */
        bootstrap_abort(error_class);
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *name = error_class_name(error_class), *message = error_message_of(code);
    fprintf(stderr, "tutti: rank %d on %s: %s (%s)\n", job.rank, host,
            message ? message : "unknown error", name ? name : "an error of the program's");
    bootstrap_say_reported();
    bootstrap_abort(error_class);
}
