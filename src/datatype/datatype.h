/* Datatypes: their layout, and copies between a typed buffer and its packed bytes. */
#ifndef DATATYPE_DATATYPE_H
#define DATATYPE_DATATYPE_H

#include "base/attribute.h"
#include "base/object.h"
#include "datatype/layout.h"
#include "datatype/scalar.h"
#include "datatype/sequence.h"
#include <stdint.h>

/* A signature sums up the leaves of a message by representation. Equal signatures match. */
enum {
    SIGNATURE_ANY = 0,  /* matches anything: no data, or a type with a one-byte or packed leaf */
    SIGNATURE_MIXED = 1 /* only in `uniform_signature`: it depends on the length */
};

struct datatype {
    struct object object;
    bool committed;
    /* Whether any number of items is one run of bytes, in packed order, that starts at true_lb. */
    bool dense;
    uint8_t element_id;         /* a number for `element` that all ranks share, or 0 */
    uint32_t uniform_signature; /* the signature of any length of it, or SIGNATURE_MIXED */
    int64_t size;
    int64_t lb, extent;
    int64_t true_lb, true_extent;
    /* The one predefined type that it is made of (itself, if predefined), or NULL. */
    struct datatype *element;
    struct attributes attributes;

    struct loop loop;         /* where the bytes are; it runs on from one item into the next */
    struct sequence sequence; /* what the bytes are */
    struct recipe *recipe;    /* how the program made it; NULL in a named type */
    char *name;               /* from MPI_Type_set_name, or NULL */
    const void *site;         /* of the call that made it; NULL in a named type */
    int loans;                /* how many of the program's references are from datatype_lend */
    uint8_t scalar;           /* in a named type: enum scalar */
    uint8_t family;           /* in a named type: enum family */
    uint8_t alignment;        /* the strictest of its elements' */
    bool resized;             /* its bounds were given, and stick in the types made from it */
    bool is_twin;             /* it describes a buffer that may be on a GPU; see twin.h */
    struct datatype *twin;    /* holds a reference; or NULL */
};

/* MPI_BYTE, for the library's own messages. */
extern struct datatype *const datatype_byte;

/* These copy `bytes` of the packed form of the items at `base`, from any byte `offset` on. */
void datatype_pack(const struct datatype *type, const void *base, int64_t offset, int64_t bytes,
                   void *packed);
void datatype_unpack(const struct datatype *type, void *base, int64_t offset, int64_t bytes,
                     const void *packed);

/* Copies the first `bytes` of one typed buffer's packed form into another typed buffer. */
void datatype_copy(const struct datatype *to_type, void *to, const struct datatype *from_type,
                   const void *from, int64_t bytes);

/* The signature of the first `bytes` of any number of items. */
uint32_t datatype_signature(const struct datatype *type, int64_t bytes);

/* For messages: the name that the program or the standard gave it, or else a short description. */
const char *datatype_name(const struct datatype *type);

/* The predefined type with this `element_id`, or NULL. */
struct datatype *datatype_of_element_id(uint8_t id);

/* Between these two the type's handle is valid, for a callback, even if the program has freed it.
 */
uint32_t datatype_lend(struct datatype *type);
void datatype_end_loan(struct datatype *type);

/* Done on integers, because MPI_BOTTOM is a null pointer. */
static ALWAYS_INLINE char *address_plus(const void *address, int64_t bytes)
{
    return (char *)((uintptr_t)address + bytes);
}

#endif
