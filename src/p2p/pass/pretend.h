/* Playing the peers of a pretended placement, which take whatever they are sent, and have sent
 * whatever is awaited from them. What they send has no particular value. */
#ifndef P2P_PASS_PRETEND_H
#define P2P_PASS_PRETEND_H

#include <stdbool.h>

/* Returns whether anything was waiting for one of them. */
bool pretend_peers_answer(void);

#endif
