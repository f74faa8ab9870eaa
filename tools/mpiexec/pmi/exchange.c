/* The store and the barrier. A link carries two reports for each barrier, however many ranks are
 * below it. */
#include "pmi/exchange.h"

#include "common/support.h"
#include "pmi/kvs.h"
#include "pmi/look_up.h"
#include "tree/tree.h"

#include <stdlib.h>

static int members; /* this host's ranks, and its children */
static int arrived;
static bool *has_arrived; /* by child */
static bool is_waiting, is_reported;

static void start_barrier(void)
{
    arrived = 0;
    is_waiting = is_reported = false;
    memset(has_arrived, 0, tree_child_count() * sizeof *has_arrived);
}

/* A host that has no members left is at every barrier from its start. */
static void pass_on_if_full(void)
{
    if (arrived < members || is_reported)
        return;
    if (!tree_is_root()) {
        is_reported = true;
        tree_report((struct message){.type = REPORT_ARRIVED});
    } else if (is_waiting) {
        start_barrier();
        tree_order((struct message){.type = ORDER_RELEASE, .host = EVERY_HOST});
    }
}

void exchange_excuse(bool is_in_barrier)
{
    members--;
    arrived -= is_in_barrier;
    pass_on_if_full();
}

static void excuse_child(int child)
{
    exchange_excuse(has_arrived[child]);
}

void exchange_init(int local_ranks, bool outlives_ranks)
{
    members = local_ranks + tree_child_count();
    has_arrived = allocated(calloc(tree_child_count() + 1, sizeof *has_arrived));
    tree_on_child_gone = outlives_ranks ? excuse_child : NULL;
}

bool exchange_is_waiting(void)
{
    return is_waiting;
}

static void store(const struct message *message)
{
    kvs_put(message->text, message->text + strlen(message->text) + 1);
}

static bool serve_get(const struct message *report)
{
    const char *value = kvs_get(report->text);
    if (!value && !tree_is_root())
        return false;
    char *pair = text_format("%s%c%s", report->text, '\0', value ? value : "");
    tree_order((struct message){ORDER_VALUE, report->host, report->rank, value != NULL,
                                report->length + 1 + (value ? strlen(value) : 0), pair});
    free(pair);
    return true;
}

static bool serve_waiting(void)
{
    bool is_known = is_waiting;
    is_waiting = true;
    return is_known || tree_is_root();
}

static bool serve_arrival(const struct message *report)
{
    int child = tree_child_towards(report->host);
    if (child == NOBODY)
        return false;
    has_arrived[child] = true;
    arrived++;
    pass_on_if_full();
    return true;
}

bool exchange_serve(const struct message *report)
{
    switch (report->type) {
    case REPORT_PUT:
        if (tree_is_root() || kvs_get(report->text))
            store(report);
        return tree_is_root();
    case REPORT_GET:
        return serve_get(report);
    case REPORT_LOOK_UP:
        return look_up_serve(report);
    case REPORT_WAITING:
        return serve_waiting();
    case REPORT_ARRIVED:
        return serve_arrival(report);
    default:
        return false;
    }
}

void exchange_observe_order(const struct message *order)
{
    if (order->type == ORDER_VALUE && order->value) {
        store(order);
    } else if (order->type == ORDER_FOUND) {
        look_up_share(order);
    } else if (order->type == ORDER_RELEASE) {
        kvs_clear();
        start_barrier();
        pass_on_if_full();
    }
}

void exchange_enter_barrier(void)
{
    tree_report((struct message){.type = REPORT_WAITING});
    arrived++;
    pass_on_if_full();
}
