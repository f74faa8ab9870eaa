/* The job's key-value store, through which ranks find each other. */
#pragma once

/* Copies both strings, and replaces any earlier value. */
void kvs_put(const char *key, const char *value);
/* Returns NULL for an unknown key. */
const char *kvs_get(const char *key);
