/* Attributes on datatypes. */
#include "api.h"
#include "datatype/datatype.h"

int api_type_create_keyval(MPI_Type_copy_attr_function *type_copy_attr_fn,
                           MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval,
                           void *extra_state)
{
    *type_keyval = keyval_new(HANDLE_DATATYPE, (attribute_callback *)type_copy_attr_fn,
                              (attribute_callback *)type_delete_attr_fn, extra_state);
    return MPI_SUCCESS;
}

int api_type_free_keyval(int *type_keyval)
{
    return keyval_free(HANDLE_DATATYPE, type_keyval);
}

int api_type_set_attr(struct datatype *datatype, int type_keyval, void *attribute_val)
{
    return attributes_set(&datatype->attributes, &datatype->object, type_keyval, attribute_val);
}

int api_type_get_attr(struct datatype *datatype, int type_keyval, void *attribute_val, int *flag)
{
    return attributes_get(&datatype->attributes, &datatype->object, type_keyval, attribute_val,
                          flag);
}

int api_type_delete_attr(struct datatype *datatype, int type_keyval)
{
    return attributes_delete(&datatype->attributes, &datatype->object, type_keyval);
}
