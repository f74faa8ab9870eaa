/* The subcommands of tutti, one file each. main.c has their table. */
#pragma once

/* Each gets the words after its name, with a NULL after the last, and returns the exit status. */
int command_doctor(int count, char **words);
int command_env(int count, char **words);
int command_settings(int count, char **words);
int command_where(int count, char **words);
