/* A writer that dies between taking a place in an inbox and publishing it, as in reserve_frame and
 * readers_have_drained. Writer 0 may die at any step. Memory is sequentially consistent here.
 *
 * It holds that the reader fills no place of a living writer, and reads every place that is taken. */

#define WRITERS 3
#define NONE 255
#define MAY_DIE if :: _pid == 0 -> goto dead :: skip fi

byte reserved, intent[WRITERS] = NONE, living = WRITERS;
bool is_published[WRITERS * MESSAGES + 1], has_died;

active [WRITERS] proctype writer()
{
    byte sent, position;
    do
    :: sent < MESSAGES ->
       position = reserved;
       if :: INTENT_COMES_FIRST -> intent[_pid] = position :: else fi;
       MAY_DIE;
       if
       :: d_step { reserved == position -> reserved++ };
          MAY_DIE;
          intent[_pid] = position;
          d_step { assert(!is_published[position]); is_published[position] = true; sent++ }
       :: else
       fi
    :: else -> break
    od;
dead:
    atomic { has_died = has_died || _pid == 0; living-- }
}

active proctype reader()
{
    byte position, end = NONE, other;
    do
    :: is_published[position] -> position++
    :: d_step { has_died && end == NONE -> end = reserved }
    :: end != NONE && position < end && !is_published[position] ->
       for (other : 1 .. WRITERS - 1) {
           intent[other] != position || is_published[position]
       }
       if
       :: PEEKS_AFTER_SEARCH && is_published[position]
       :: else -> d_step { assert(!is_published[position]); is_published[position] = true }
       fi
    :: living == 0 && position == reserved -> break
    od
}
