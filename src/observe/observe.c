/* Taking a board from the launcher, and telling it how far this rank has got. */
#include "observe/observe.h"
#include "bootstrap/bootstrap.h"
#include "observe/ledger.h"
#include <unistd.h>

static struct board private_board;
struct board *own_board = &private_board;

/* A forked child is no rank. */
static void leave_board_to_parent(void)
{
    own_board = &private_board;
    profile_ledger = NULL;
    this_call.lane = NULL;
}

void observe_start(void)
{
    struct board *board = bootstrap_map_board(BOARD_VERSION);
    if (!board)
        return;
    pthread_atfork(NULL, NULL, leave_board_to_parent);
    own_board = board;
    board->pid = getpid();
    observe_call_begins(this_call.function);
    board->stage = BOARD_JOINING;
}

void observe_joined(void)
{
    own_board->stage = BOARD_JOINED;
    if (own_board->has_ledger)
        profile_start(ledger_of(own_board));
}

void observe_finish(void)
{
    if (profile_ledger)
        profile_finish();
    own_board->stage = BOARD_FINISHED;
}
