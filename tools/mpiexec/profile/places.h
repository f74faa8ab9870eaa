/* The source lines of this host's sites, each looked up once. */
#pragma once

#include "observe/ledger.h"

void places_add(const struct ledger *ledger);
void places_look_up(void);

/* Lasts until the next call. Sets `*lacks_line` if it is no source line. */
const char *places_name(const struct ledger *ledger, const struct ledger_site *site,
                        bool *lacks_line);
