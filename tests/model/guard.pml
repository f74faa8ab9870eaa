/* The guards of one part of a window, as in guards_take. Memory is sequentially consistent here.
 * Each origin accesses one stripe, both, or the whole part.
 *
 * It holds that two accesses to a stripe never overlap, and that all of them end. */

#define ORIGINS 3
#define TAKE(guard) d_step { !guard -> guard = true }

bool stripes[2], whole;
byte users[2];

active [ORIGINS] proctype origin()
{
    byte done, first, last, i;
    bool is_wide;
    do
    :: done < ACCESSES ->
       if
       :: d_step { first = 0; last = 0; is_wide = false }
       :: d_step { first = 1; last = 1; is_wide = false }
       :: d_step { first = 0; last = 1; is_wide = false }
       :: d_step { first = 0; last = 1; is_wide = true }
       fi;
       if
       :: is_wide ->
          TAKE(whole);
          for (i : first .. last) {
              !WHOLE_AWAITS_STRIPES || !stripes[i]
          }
       :: else ->
again:    skip;
          for (i : first .. last) {
              TAKE(stripes[i])
          }
          if
          :: STRIPES_GIVE_WAY && whole ->
             for (i : first .. last) {
                 stripes[i] = false
             }
             !whole;
             goto again
          :: else
          fi
       fi;
       atomic { users[0] = users[0] + (first == 0); users[1] = users[1] + last;
                assert(users[0] < 2 && users[1] < 2) };
       d_step { users[0] = users[0] - (first == 0); users[1] = users[1] - last };
       if
       :: is_wide -> whole = false
       :: else -> for (i : first .. last) { stripes[i] = false }
       fi;
       atomic { done++; first = 0; last = 0; i = 0; is_wide = false }
    :: else -> break
    od
}
