/* Linux's processes: this one, and others as /proc shows them. */
#pragma once

#include <sys/types.h>

/* The letter for a process's state, and its parent. Both are 0 if there is no such process. */
char process_state(pid_t pid);
pid_t process_parent(pid_t pid);

/* This program's file, and the top of its installation. NULL, with errno, without /proc. */
const char *process_own_file(void);
const char *process_own_prefix(void);

/* For a child that is no rank: it must not inherit the signals that the guard blocks. */
void process_unblock_signals(void);
