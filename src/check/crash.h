/* Reporting crashes. */
#ifndef CHECK_CRASH_H
#define CHECK_CRASH_H

/* Takes over each signal of a crash for which the program has no handler of its own. */
void crash_start(void);

#endif
