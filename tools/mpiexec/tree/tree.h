/* The tree of hosts, with mpiexec at its root: starts the agents below this host, and routes
 * messages. */
#pragma once

#include "common/support.h"
#include "placement/layout.h"
#include "tree/message.h"

typedef void message_handler(const struct message *message);

/* `on_report` gets the reports of this host and of those below it, and `on_order` the orders for
 * this host. Exits on a bad setting. */
void tree_init(struct layout *hosts, bool outlives_hosts, message_handler *on_report,
               message_handler *on_order);
/* `describe` gives the ORDER_DESCRIPTION for an agent's `count` hosts from `first`. */
typedef struct buffer job_describer(const struct layout *layout, int first, int count);
void tree_start_agents(job_describer *describe);

bool tree_is_root(void);
int tree_child_count(void);
int tree_child_towards(int host); /* NOBODY for this host */
/* Unless it is NULL, this hears of each child that has finished or been lost. */
extern void (*tree_on_child_gone)(int child);
/* Whether every agent below has finished or been lost. */
bool tree_is_done(void);

/* Reports on behalf of this host. */
void tree_report(struct message message);
void tree_order(struct message message);
/* The same, leaving this host out. */
void tree_order_below(struct message message);

/* The job is ending: gives up the logins that are under way. */
void tree_cancel_logins(void);
/* The job has been killed: gives up an agent after a short silence. */
void tree_shorten_timeout(void);
