/* Spelling out places. Safe in a signal handler. The launcher has this too.
 *
 * A mark stands for a place in a text. It lists frames, innermost first, each as OFFSET:FILE, and
 * so means the same in any process. */
#ifndef CHECK_SPELLING_H
#define CHECK_SPELLING_H

#include "check/text.h"

#define MARK_START "\1"
#define MARK_END "\2"
#define FRAME_END "\3"

/* Adds the first `length` bytes of `marked`, with each mark replaced by words. */
void place_spell_out(struct text *text, const char *marked, size_t length);

/* Says how to get source lines, if a place has been spelt out without one. */
void place_add_advice(struct text *text);

#endif
