/* Keyvals and attributes. A callback may itself set and delete attributes, or free its keyval. */
#include "base/attribute.h"
#include "base/call.h"
#include "base/error.h"
#include "base/memory.h"

struct keyval {
    struct object object;
    enum handle_kind serves;
    bool freed; /* by the program; its number stays valid for the attributes that remain */
    attribute_callback *copy, *delete;
    void *state;
};

struct attribute {
    struct attribute *older;
    struct keyval *keyval; /* holds a reference */
    void *value;
    bool leaving; /* its delete callback is running */
};

static void keyval_destroy(struct object *object)
{
    free(object);
}

int keyval_new(enum handle_kind serves, attribute_callback *copy, attribute_callback *delete,
               void *state)
{
    struct keyval *keyval = memory_allocate(sizeof *keyval);
    *keyval = (struct keyval){.serves = serves, .copy = copy, .delete = delete, .state = state};
    object_init(&keyval->object, HANDLE_KEYVAL, keyval_destroy);
    return (int)object_give(&keyval->object);
}

static struct keyval *keyval_find(enum handle_kind serves, int number)
{
    struct keyval *keyval = handle_find(HANDLE_KEYVAL, (uint32_t)number);
    return keyval && keyval->serves == serves ? keyval : NULL;
}

static COLD int bad_keyval(enum handle_kind serves, int number)
{
    const char *maker = serves == HANDLE_COMM ? "MPI_Comm_create_keyval" : "MPI_Type_create_keyval";
    if (number == MPI_KEYVAL_INVALID)
        return error_new(MPI_ERR_KEYVAL, "keyval=MPI_KEYVAL_INVALID, where one from %s is needed",
                         maker);
    return error_new(MPI_ERR_KEYVAL, "keyval=%d has been freed, or is not from %s", number, maker);
}

int keyval_free(enum handle_kind serves, int *keyval)
{
    struct keyval *found = keyval_find(serves, *keyval);
    if (!found || found->freed)
        return bad_keyval(serves, *keyval);
    found->freed = true;
    object_release(&found->object);
    *keyval = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

static int callback_result(const char *role, const struct keyval *keyval, int code)
{
    if (error_class_of(code) >= 0)
        return code;
    return error_new(MPI_ERR_OTHER, "the %s callback of keyval=%d returned %d", role,
                     (int)keyval->object.handle, code);
}

/* In every ABI, each kind's predefined callbacks are those of MPI-1 under another type. */
static int run_copy_callback(const struct attribute *attribute, const struct object *owner,
                             void **copy, int *keep)
{
    const struct keyval *keyval = attribute->keyval;
    *copy = attribute->value;
    *keep = keyval->copy == (attribute_callback *)MPI_DUP_FN;
    if (*keep || keyval->copy == (attribute_callback *)MPI_NULL_COPY_FN)
        return MPI_SUCCESS;
    int code, number = (int)keyval->object.handle;
    struct call saved = call_suspend();
    if (owner->kind == HANDLE_COMM)
        code = ((MPI_Comm_copy_attr_function *)keyval->copy)(HANDLE_AS(MPI_Comm, owner->handle),
                                                             number, keyval->state,
                                                             attribute->value, copy, keep);
    else
        code = ((MPI_Type_copy_attr_function *)keyval->copy)(HANDLE_AS(MPI_Datatype, owner->handle),
                                                             number, keyval->state,
                                                             attribute->value, copy, keep);
    call_resume(saved);
    return callback_result("copy", keyval, code);
}

static int run_delete_callback(const struct attribute *attribute, const struct object *owner)
{
    const struct keyval *keyval = attribute->keyval;
    if (keyval->delete == (attribute_callback *)MPI_NULL_DELETE_FN)
        return MPI_SUCCESS;
    int code, number = (int)keyval->object.handle;
    struct call saved = call_suspend();
    if (owner->kind == HANDLE_COMM)
        code = ((MPI_Comm_delete_attr_function *)keyval->delete)(
            HANDLE_AS(MPI_Comm, owner->handle), number, attribute->value, keyval->state);
    else
        code = ((MPI_Type_delete_attr_function *)keyval->delete)(
            HANDLE_AS(MPI_Datatype, owner->handle), number, attribute->value, keyval->state);
    call_resume(saved);
    return callback_result("delete", keyval, code);
}

static struct attribute *attribute_find(const struct attributes *set, const struct keyval *keyval)
{
    struct attribute *attribute = set->newest;
    while (attribute && attribute->keyval != keyval)
        attribute = attribute->older;
    return attribute;
}

static void attribute_add(struct attributes *set, struct keyval *keyval, void *value)
{
    struct attribute *attribute = memory_allocate(sizeof *attribute);
    *attribute = (struct attribute){.older = set->newest, .keyval = keyval, .value = value};
    object_retain(&keyval->object);
    set->newest = attribute;
}

static void attribute_discard(struct attributes *set, struct attribute *attribute)
{
    struct attribute **link = &set->newest;
    while (*link != attribute)
        link = &(*link)->older;
    *link = attribute->older;
    object_release(&attribute->keyval->object);
    free(attribute);
}

/* The attribute stays if its callback fails. */
static int attribute_remove(struct attributes *set, struct object *owner,
                            struct attribute *attribute)
{
    if (!attribute || attribute->leaving)
        return MPI_SUCCESS;
    attribute->leaving = true;
    int code = run_delete_callback(attribute, owner);
    attribute->leaving = false;
    if (!code)
        attribute_discard(set, attribute);
    return code;
}

int attributes_set(struct attributes *set, struct object *owner, int keyval, void *value)
{
    struct keyval *key = keyval_find(owner->kind, keyval);
    if (!key)
        return bad_keyval(owner->kind, keyval);
    object_retain(&key->object);
    int code = attribute_remove(set, owner, attribute_find(set, key));
    if (!code)
        attribute_add(set, key, value);
    object_release(&key->object);
    return code;
}

int attributes_get(struct attributes *set, struct object *owner, int keyval, void *value_out,
                   int *found)
{
    const struct keyval *key = keyval_find(owner->kind, keyval);
    if (!key)
        return bad_keyval(owner->kind, keyval);
    const struct attribute *attribute = attribute_find(set, key);
    *found = attribute != NULL;
    if (attribute)
        *(void **)value_out = attribute->value;
    return MPI_SUCCESS;
}

int attributes_delete(struct attributes *set, struct object *owner, int keyval)
{
    const struct keyval *key = keyval_find(owner->kind, keyval);
    if (!key)
        return bad_keyval(owner->kind, keyval);
    return attribute_remove(set, owner, attribute_find(set, key));
}

int attributes_copy(const struct attributes *set, struct object *owner, struct attributes *copy)
{
    /* A list of our own, which callbacks cannot change, with the oldest attribute on top. */
    struct attributes pending = {0};
    for (const struct attribute *attribute = set->newest; attribute; attribute = attribute->older)
        attribute_add(&pending, attribute->keyval, attribute->value);
    int code = MPI_SUCCESS;
    while (pending.newest) {
        void *value;
        int keep;
        if (!code)
            code = run_copy_callback(pending.newest, owner, &value, &keep);
        if (!code && keep)
            attribute_add(copy, pending.newest->keyval, value);
        attribute_discard(&pending, pending.newest);
    }
    return code;
}

int attributes_clear(struct attributes *set, struct object *owner)
{
    while (set->newest) {
        if (set->newest->leaving)
            return error_new(MPI_ERR_OTHER, "called on an object from its own delete callback");
        TRY(attribute_remove(set, owner, set->newest));
    }
    return MPI_SUCCESS;
}

void attributes_abandon(struct attributes *set, struct object *owner)
{
    /* The callbacks need a valid handle, which the program has not been given. */
    object_retain(owner);
    object_give(owner);
    while (attributes_clear(set, owner))
        attribute_discard(set, set->newest);
    object_take_back(owner);
}
