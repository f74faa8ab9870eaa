/* The one report that a failing job writes. */
#ifndef CHECK_REPORT_H
#define CHECK_REPORT_H

/* Reports an error of the current call, unless another rank has reported first, and ends the job.
 */
_Noreturn void report_fatal_error(int code);

#endif
