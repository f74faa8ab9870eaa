/* Marking places and spelling them out.
 *
 * A mark lists frames, innermost first, each as OFFSET:FILE. The program tutti-lines chooses among
 * them and reads the line tables. As a fresh process it needs nothing of this one's heap. */
#include "check/place.h"
#include "base/call.h"
#include "base/memory.h"
#include "base/program_file.h"
#include "bootstrap/bootstrap.h"
#include "transport/segment.h"
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#define MARK_START "\1"
#define MARK_END "\2"
#define FRAME_END "\3"

enum { FRAME_LIMIT = 16, REMEMBERED_PLACES = 16 };

struct stack {
    uintptr_t site; /* the frames begin here, or if it is 0 where a signal struck */
    int count;
    uintptr_t frames[FRAME_LIMIT];
};

static sigjmp_buf unwinding;
static bool is_unwinding;
static bool lacked_lines, lacked_helper;

static struct remote_file {
    struct remote_file *next;
    peer_id peer;
    struct code_range range;
    char path[];
} * remote_files;

void place_learn_file(peer_id peer, struct code_range range, const char *path, size_t length)
{
    struct remote_file *file = memory_array(1, sizeof *file + length + 1);
    *file = (struct remote_file){remote_files, peer, range};
    memcpy(file->path, path, length);
    remote_files = file;
}

static bool find_remote_file(peer_id peer, uintptr_t address, struct program_file *file)
{
    for (const struct remote_file *known = remote_files; known; known = known->next) {
        if (known->peer == peer && code_range_has(&known->range, address)) {
            file->start = known->range.start;
            snprintf(file->path, sizeof file->path, "%s", known->path);
            return true;
        }
    }
    return false;
}

/* The one way in which an address of another process gets a meaning. */
static bool find_file(peer_id peer, uintptr_t address, struct program_file *file)
{
    if (peer == job.rank)
        return program_file_at(getpid(), address, file);
    if (!peer_is_on_this_machine(peer))
        return find_remote_file(peer, address, file);
    return program_file_at(segment_pid_of(placement_local_rank_of(peer)), address, file);
}

static void add_mark(struct text *text, peer_id peer, const uintptr_t *frames, int count)
{
    text_add(text, MARK_START);
    for (int i = 0; i < count; i++) {
        struct program_file file;
        if (find_file(peer, frames[i], &file))
            text_add(text, "%" PRIxPTR ":%s" FRAME_END, frames[i] - file.start, file.path);
    }
    text_add(text, MARK_END);
}

void place_add_site(struct text *text, peer_id peer, uintptr_t site)
{
    /* A return address may belong to the next line already. */
    add_mark(text, peer, &(uintptr_t){site - 1}, 1);
}

void place_add_own_site(struct text *text, const void *site)
{
    place_add_site(text, job.rank, (uintptr_t)site);
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument)
{
    struct stack *stack = argument;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (stack->count || (stack->site ? address == stack->site : was_interrupted))
        stack->frames[stack->count++] = address - !was_interrupted;
    return stack->count < FRAME_LIMIT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void place_add_this_call(struct text *text)
{
    struct stack stack = {.site = (uintptr_t)this_call.site};
    _Unwind_Backtrace(take_frame, &stack);
    if (stack.count)
        add_mark(text, job.rank, stack.frames, stack.count);
    else
        place_add_own_site(text, this_call.site);
}

void place_add_interruption(struct text *text)
{
    static struct stack stack;
    stack.site = this_call.function ? (uintptr_t)this_call.site : 0;
    is_unwinding = true;
    if (!sigsetjmp(unwinding, true))
        _Unwind_Backtrace(take_frame, &stack);
    is_unwinding = false;
    if (!stack.count && stack.site)
        place_add_own_site(text, this_call.site);
    else
        add_mark(text, job.rank, stack.frames, stack.count);
}

void place_give_up_on_stack(void)
{
    if (is_unwinding)
        siglongjmp(unwinding, 1);
}

/* The helper's answer starts with '+' if it has a source line, and else with '-'. */
static bool ask_helper(const char *frames, char *answer, size_t capacity)
{
    char path[PATH_MAX];
    return program_file_beside_library(TUTTI_LINES_FROM_LIBRARY, path, sizeof path) &&
           program_file_run(path, frames, answer, capacity);
}

static void name_frames(const char *frames, char *name, size_t capacity)
{
    if (!*frames) {
        snprintf(name, capacity, "+(no known place)");
    } else if (!ask_helper(frames, name, capacity)) {
        int digits = (int)strcspn(frames, ":");
        const char *file = frames + digits + (frames[digits] != '\0');
        snprintf(name, capacity, "-%.*s+0x%.*s", (int)strcspn(file, FRAME_END), file, digits,
                 frames);
        lacked_helper = true;
    }
}

/* Most ranks of a large job are at the same few places. */
static const char *name_of_mark(const char *mark, size_t length)
{
    static struct remembered {
        struct text frames;
        char name[256];
    } places[REMEMBERED_PLACES];
    static int count;
    for (int i = 0; i < count && i < REMEMBERED_PLACES; i++)
        if (places[i].frames.length == length && !memcmp(places[i].frames.data, mark, length))
            return places[i].name;
    struct remembered *place = &places[count++ % REMEMBERED_PLACES];
    place->frames.length = 0;
    text_add(&place->frames, "%.*s", (int)length, mark);
    char name[sizeof place->name];
    name_frames(place->frames.data, name, sizeof name);
    return strcpy(place->name, name);
}

void place_spell_out(struct text *text, const char *marked, size_t length)
{
    const char *end = marked + length;
    for (const char *start; (start = memchr(marked, *MARK_START, end - marked));) {
        text_add(text, "%.*s", (int)(start - marked), marked);
        const char *stop = memchr(start, *MARK_END, end - start);
        if (!stop)
            return;
        const char *name = name_of_mark(start + 1, stop - start - 1);
        lacked_lines |= name[0] == '-';
        text_add(text, "%s", name + 1);
        marked = stop + 1;
    }
    text_add(text, "%.*s", (int)(end - marked), marked);
}

void place_add_advice(struct text *text)
{
    if (lacked_helper)
        text_add(text,
                 "For source lines, install libdw and build Tutti with it, or use addr2line.\n");
    else if (lacked_lines)
        text_add(text, "For source lines, compile the program with -g, and do not strip it.\n");
    lacked_lines = false;
}
