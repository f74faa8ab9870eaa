/* Attributes cached on communicators and datatypes. The callbacks get the owner's handle. */
#ifndef BASE_ATTRIBUTE_H
#define BASE_ATTRIBUTE_H

#include "base/object.h"

/* All zeros is the empty set. */
struct attributes {
    struct attribute *newest;
};

int attributes_set(struct attributes *set, struct object *owner, int keyval, void *value);
int attributes_get(struct attributes *set, struct object *owner, int keyval, void *value_out,
                   int *found);
int attributes_delete(struct attributes *set, struct object *owner, int keyval);

/* Runs the copy callbacks, for a duplicate of `owner`. */
int attributes_copy(const struct attributes *set, struct object *owner, struct attributes *copy);

/* Runs the delete callbacks, newest attribute first. Stops at the first that fails. */
int attributes_clear(struct attributes *set, struct object *owner);

#endif
