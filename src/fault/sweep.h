/* Ending the operations that deaths and revocations stop. */
#ifndef FAULT_SWEEP_H
#define FAULT_SWEEP_H

/* After each change in `failures`. It must not be called while a frame is being handled. */
void sweep(void);

/* Drops the messages that no receive can take any more. Ranks that have yet to hear go on sending
 * those, so a recovery does it once more. */
void sweep_messages(void);

#endif
