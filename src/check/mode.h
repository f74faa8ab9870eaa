/* How much is checked. */
#ifndef CHECK_MODE_H
#define CHECK_MODE_H

#include "base/compiler.h"
#include "base/settings.h"
#include <stdbool.h>

static inline bool check_is_strict(void)
{
    return CHECKING && UNLIKELY(settings.check == CHECK_STRICT);
}

static inline bool check_only_warns(void)
{
    return settings.check == CHECK_WARN;
}

#endif
