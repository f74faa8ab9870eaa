/* From marks to words. The program tutti-lines chooses among a mark's frames, and reads the line
 * tables. As a fresh process it needs nothing of this one's heap. */
#include "check/spelling.h"
#include "base/program_file.h"
#include <stdio.h>
#include <string.h>

enum { REMEMBERED_PLACES = 16 };

static bool lacked_lines, lacked_helper;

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
