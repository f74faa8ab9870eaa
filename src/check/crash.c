/* The handler for crashes. It touches no heap, and has a stack of its own. Once it has reported,
 * the signal takes its default course, core dump and all. */
#include "check/crash.h"
#include "base/call.h"
#include "base/cpu.h"
#include "base/linux.h"
#include "bootstrap/job.h"
#include "check/report.h"
#include "net/election.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 256 * 1024, NULL_REACH = 64 * 1024, STACK_REACH = 64 * 1024 };

static pid_t rank_pid, first_thread;
static uintptr_t stack_mark; /* an address that is in use on that thread's stack */
static atomic_int reporting_thread;

static const char *cause_of(const siginfo_t *info, const ucontext_t *context)
{
    uintptr_t address = (uintptr_t)info->si_addr;
    if (info->si_code <= 0)
        return "raised by the program";
    if (info->si_signo == SIGILL)
        return "an illegal instruction";
    if (info->si_signo == SIGFPE)
        return info->si_code == FPE_INTDIV ? "an integer division by zero" : "an arithmetic trap";
    if (info->si_signo == SIGBUS)
        return "memory that is mapped, but not there";
    if (info->si_code != SI_KERNEL && address < NULL_REACH)
        return "a null pointer";
    /* Above a stack's top lies whatever a buffer that is too short has run into. */
    uintptr_t pointer = cpu_stack_pointer(context);
    uintptr_t top = linux_thread_id() == first_thread ? stack_mark : pointer + 1;
    if (address - (pointer - STACK_REACH) < 2 * STACK_REACH && address < top)
        return "a stack overflow";
    return "a bad address";
}

/* A copy that runs off a buffer faults above its start, so the nearest one below is to blame. */
static void add_buffer(struct text *text, uintptr_t address)
{
    const char *name = this_call.buffer_names, *nearest_name = NULL;
    name = name && strcmp(name, this_call.function) == 0 ? name + strlen(name) + 1 : "";
    uintptr_t nearest = 0;
    for (int i = 0; *name; i++, name += strlen(name) + 1) {
        uintptr_t start = (uintptr_t)this_call.buffers[i];
        if (!nearest_name || address - start < address - nearest) {
            nearest = start;
            nearest_name = name;
        }
    }
    if (!nearest_name) {
        text_add(text, "Check this call's pointers, and the buffers of unfinished requests, which "
                       "must last until they complete.\n");
        return;
    }
    text_add(text, "The fault is at %#" PRIxPTR, address);
    if (address >= nearest)
        text_add(text, ", %" PRIuPTR " bytes after", address - nearest);
    text_add(text, "%s %s=%#" PRIxPTR ".\n", address >= nearest ? "" : ", with", nearest_name,
             nearest);
    text_add(text, "A buffer must be one block of memory that holds all that the count and "
                   "datatype describe.\nAn array of row pointers, such as an int **, is not.\n");
}

static void describe(const siginfo_t *info, const ucontext_t *context)
{
    static struct text place, text;
    const char *cause = cause_of(info, context);
    text_add(&text, "tutti: ");
    report_add_this_rank(&text);
    text_add(&text, " crashed with SIG%s (%s)", linux_signal_name(info->si_signo), cause);
    if (this_call.function)
        text_add(&text, " inside %s", this_call.function);
    text_add(&text, "\n  at ");
    place_add_interruption(&place);
    place_spell_out(&text, place.data, place.length);
    text_add(&text, "\n");
    if (strstr(cause, "stack"))
        text_add(&text, "Look for endless recursion or a large local array, or raise ulimit -s.\n");
    else if (this_call.function && (info->si_signo == SIGSEGV || info->si_signo == SIGBUS))
        add_buffer(&text, (uintptr_t)info->si_addr);
    if (report_remark)
        report_remark(&text, false);
    report_write(&text);
}

static void handle(int number, siginfo_t *info, void *context)
{
    /* A child of the rank is not the job's concern, and a signal from outside is no crash. */
    bool is_ours = getpid() == rank_pid && (info->si_code > 0 || info->si_pid == rank_pid);
    int first = 0;
    if (is_ours && atomic_compare_exchange_strong(&reporting_thread, &first, linux_thread_id())) {
        if (job.outlives_ranks || election_claim_failure())
            describe(info, context);
        else
            report_await_end();
    } else if (first == linux_thread_id()) {
        place_give_up_on_stack();
    } else if (first) {
        report_await_end();
    }
    signal(number, SIG_DFL);
    /* A fault strikes again on return, so a core dump shows it as it was. */
    if (info->si_code <= 0)
        raise(number);
}

/* gfortran's start-up code installs a handler unasked, which would have every rank print a trace.
 * Any other, a sanitizer's included, was wanted. */
static bool may_replace(const struct sigaction *action)
{
    Dl_info owner;
    return action->sa_handler == SIG_DFL ||
           (dladdr((void *)action->sa_handler, &owner) && strstr(owner.dli_fname, "libgfortran"));
}

static void provide_stack(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
        return;
    stack = (stack_t){.ss_sp = mmap(NULL, HANDLER_STACK_BYTES, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0),
                      .ss_size = HANDLER_STACK_BYTES};
    if (stack.ss_sp != MAP_FAILED)
        sigaltstack(&stack, NULL);
}

void crash_start(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    const struct sigaction ours = {.sa_sigaction = handle,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    rank_pid = getpid();
    first_thread = linux_thread_id();
    stack_mark = (uintptr_t)__builtin_frame_address(0);
    provide_stack();
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        struct sigaction present;
        if (!sigaction(signals[i], NULL, &present) && may_replace(&present))
            sigaction(signals[i], &ours, NULL);
    }
}
