/* Published names, which one user's processes on one machine share. */
#ifndef WORLD_SERVICE_H
#define WORLD_SERVICE_H

void services_withdraw(void);

#endif
