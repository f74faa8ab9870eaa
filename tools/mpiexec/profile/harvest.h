/* Collecting the ledgers of this host's ranks. */
#pragma once

#include "layout.h"

void harvest_init(const struct host *host);

void harvest_note_end(int local_rank);

/* Once the ranks are gone: sends a REPORT_PROFILE for each that has a ledger. */
void harvest_report(void);
