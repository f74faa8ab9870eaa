/* The tree. Each host splits the hosts below it into equal runs, and starts an agent on the first
 * host of each run, which does the same with the rest of it. Agents that are one Slurm step have
 * been started already, and their parents call them. */
#include "tree/tree.h"

#include "common/guard.h"
#include "common/own_settings.h"
#include "tree/complaint.h"
#include "tree/contact.h"
#include "tree/link.h"
#include "tree/login.h"
#include "tree/step.h"

#include <stdlib.h>

enum { LAST_TIMEOUT_SECONDS = 3 };

struct child {
    struct link link;
    int first, count; /* its run of the layout's hosts */
    pid_t login;      /* 0 if it has none */
    struct complaint complaint;
};

static struct layout *layout;
static job_describer *describer;
static message_handler *report_handler, *order_handler;
static struct child *children;
static int child_count;

void (*tree_on_child_gone)(int child);

void tree_init(struct layout *hosts, bool outlives_hosts, message_handler *on_report,
               message_handler *on_order)
{
    layout = hosts;
    report_handler = on_report;
    order_handler = on_order;
    link_set_timeout(setting_number("TUTTI_HOST_TIMEOUT"));
    int fanout = setting_number("TUTTI_FANOUT"), below = layout->host_count - 1;
    if (outlives_hosts && !setting_text("TUTTI_FANOUT")) /* a lost host takes those below along */
        fanout = below;
    child_count = below < fanout ? below : fanout;
    children = allocated(calloc(child_count + 1, sizeof *children));
    for (int i = 0, first = 1; i < child_count; first += children[i++].count)
        children[i] = (struct child){.link = {.input.fd = -1, .output.fd = -1},
                                     .first = first,
                                     .count = below / child_count + (i < below % child_count)};
}

bool tree_is_root(void)
{
    return layout->first_host == 0;
}

int tree_child_count(void)
{
    return child_count;
}

bool tree_is_done(void)
{
    for (int i = 0; i < child_count; i++)
        if (link_is_open(&children[i].link))
            return false;
    return !step_is_starting();
}

void tree_report(struct message message)
{
    message.host = layout->first_host;
    report_handler(&message);
}

static bool leads_to(const struct child *child, int host)
{
    int index = host - layout->first_host;
    return host == EVERY_HOST || (index >= child->first && index < child->first + child->count);
}

int tree_child_towards(int host)
{
    for (int i = 0; i < child_count; i++)
        if (leads_to(&children[i], host))
            return i;
    return NOBODY;
}

void tree_order_below(struct message message)
{
    for (struct child *child = children; child < children + child_count; child++)
        if (leads_to(child, message.host))
            link_send(&child->link, &message);
}

void tree_order(struct message message)
{
    tree_order_below(message);
    if (message.host == EVERY_HOST || message.host == layout->first_host)
        order_handler(&message);
}

/* `lost` is NULL for hosts that have not started. */
static void report_fault(const struct child *lost, const char *hosts, const char *cause)
{
    bool is_here = layout_is_mpiexecs_host(layout);
    char *text = text_format("%s host %s%s%s: %s", lost ? "lost" : "cannot start on", hosts,
                             is_here ? "" : " from ", is_here ? "" : layout->hosts->name, cause);
    tree_report(message_with_text(REPORT_HOST_FAILED,
                                  lost ? layout->first_host + lost->first : NOBODY,
                                  lost ? lost->count : 0, text));
    free(text);
}

static void report_no_start(const char *hosts, const char *cause)
{
    report_fault(NULL, hosts, cause);
}

/* The agent sees its input end, or hears nothing more, and ends its part of the job. */
static void give_up(struct child *child)
{
    link_close(&child->link);
    if (child->login)
        guard_end_helper(child->login);
}

static void on_loss(struct link *link, enum link_loss why)
{
    struct child *child = (struct child *)link;
    char *silence = link_describe_silence();
    const char *cause = silence;
    if (why == LINK_CLOSED)
        cause = complaint_read(&child->complaint, link->greeted || !child->login
                                                      ? "its agent was killed, or the link broke"
                                                      : "the login ended without a word");
    else if (why == LINK_GARBLED)
        cause = link->greeted ? "something else wrote to its agent's output; look in the shell's "
                                "start-up files"
                              : "its mpiexec is not version " TUTTI_VERSION;
    give_up(child);
    if (link->greeted)
        report_fault(child, layout->hosts[child->first].name, cause);
    else
        report_no_start(layout->hosts[child->first].name, cause);
    free(silence);
    if (tree_on_child_gone)
        tree_on_child_gone((int)(child - children));
}

static void on_message(struct link *link, const struct message *message)
{
    struct child *child = (struct child *)link;
    if (message->type == REPORT_DONE) {
        link_close(link);
        if (child->login) /* if it lingers, it is a leftover like any other */
            guard_forget_helper(child->login);
        if (tree_on_child_gone)
            tree_on_child_gone((int)(child - children));
    } else {
        report_handler(message);
    }
}

static bool reach(const struct host *host, struct login *login)
{
    if (layout->is_one_step ? contact_call(login, host->contact, link_timeout())
                            : login_start_shell(login, host->name))
        return true;
    char *cause = layout->is_one_step
                      ? text_format("cannot call its agent: %m; behind a firewall, set "
                                    "TUTTI_REMOTE_SHELL=ssh or use srun --mpi=pmi2")
                      : text_format("%m");
    report_no_start(host->name, cause);
    free(cause);
    return false;
}

static bool start_agent(struct child *child)
{
    struct login login;
    if (!reach(&layout->hosts[child->first], &login))
        return false;
    if ((child->login = login.pid))
        guard_add_helper(login.pid);
    complaint_listen(&child->complaint, login.errors);
    child->link = (struct link){.input.fd = login.from_agent,
                                .output.fd = login.to_agent,
                                .received = on_message,
                                .lost = on_loss};
    link_open(&child->link, false);
    struct buffer description = describer(layout, child->first, child->count);
    link_send(&child->link, &(struct message){.type = ORDER_DESCRIPTION,
                                              .length = description.length,
                                              .text = description.bytes});
    buffer_free(&description);
    return true;
}

static void start_children(void)
{
    for (int i = 0; i < child_count && start_agent(&children[i]); i++)
        ;
}

void tree_start_agents(job_describer *describe)
{
    describer = describe;
    if (layout->is_one_step && tree_is_root())
        step_start(layout, start_children, report_no_start);
    else
        start_children();
}

void tree_cancel_logins(void)
{
    step_cancel();
    for (struct child *child = children; child < children + child_count; child++)
        if (link_is_open(&child->link) && !child->link.greeted)
            give_up(child);
}

void tree_shorten_timeout(void)
{
    tree_cancel_logins();
    link_set_timeout(LAST_TIMEOUT_SECONDS);
}
