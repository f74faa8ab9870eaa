/* The properties of the binary interface, and of the Fortran compiler that it suits: gfortran. */
#include "world/abi.h"
#include "api.h"
#include "base/error.h"
#include "base/info.h"
#include "datatype/named.h"
#include <string.h>

int api_abi_get_version(int *abi_major, int *abi_minor)
{
    *abi_major = MPI_ABI_VERSION;
    *abi_minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

int api_abi_get_info(struct info **info)
{
    *info = info_new();
    info_set_number(*info, "mpi_aint_size", sizeof(MPI_Aint));
    info_set_number(*info, "mpi_count_size", sizeof(MPI_Count));
    info_set_number(*info, "mpi_offset_size", sizeof(MPI_Offset));
    return MPI_SUCCESS;
}

int api_abi_get_fortran_info(struct info **info)
{
    const struct {
        const char *key;
        MPI_Datatype type;
    } sizes[] =
        {
            {"mpi_logical_size", MPI_LOGICAL},
            {"mpi_integer_size", MPI_INTEGER},
            {"mpi_real_size", MPI_REAL},
            {"mpi_double_precision_size", MPI_DOUBLE_PRECISION},
        },
      optional[] = {
          {"mpi_logical1_supported", MPI_LOGICAL1},
          {"mpi_logical2_supported", MPI_LOGICAL2},
          {"mpi_logical4_supported", MPI_LOGICAL4},
          {"mpi_logical8_supported", MPI_LOGICAL8},
          {"mpi_logical16_supported", MPI_LOGICAL16},
          {"mpi_integer1_supported", MPI_INTEGER1},
          {"mpi_integer2_supported", MPI_INTEGER2},
          {"mpi_integer4_supported", MPI_INTEGER4},
          {"mpi_integer8_supported", MPI_INTEGER8},
          {"mpi_integer16_supported", MPI_INTEGER16},
          {"mpi_real2_supported", MPI_REAL2},
          {"mpi_real4_supported", MPI_REAL4},
          {"mpi_real8_supported", MPI_REAL8},
          {"mpi_real16_supported", MPI_REAL16},
          {"mpi_complex4_supported", MPI_COMPLEX4},
          {"mpi_complex8_supported", MPI_COMPLEX8},
          {"mpi_complex16_supported", MPI_COMPLEX16},
          {"mpi_complex32_supported", MPI_COMPLEX32},
          {"mpi_double_complex_supported", MPI_DOUBLE_COMPLEX},
      };
    *info = info_new();
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++)
        info_set_number(*info, sizes[i].key, named_type(sizes[i].type)->size);
    for (size_t i = 0; i < ARRAY_LENGTH(optional); i++)
        info_set_flag(*info, optional[i].key, named_type(optional[i].type));
    return MPI_SUCCESS;
}

int api_abi_get_fortran_booleans(int logical_size, void *logical_true, void *logical_false,
                                 int *is_set)
{
    static const uint8_t one[16] = {1}; /* at any width, on a little-endian machine */
    if (logical_size < 1 || logical_size > (int)sizeof one || (logical_size & (logical_size - 1)))
        return error_new(MPI_ERR_ARG, "logical_size=%d is not 1, 2, 4, 8 or 16", logical_size);
    memcpy(logical_true, one, logical_size);
    memset(logical_false, 0, logical_size);
    *is_set = true;
    return MPI_SUCCESS;
}

int abi_refuse_fortran_change(void)
{
    return error_new(MPI_ERR_ABI, "the Fortran properties are set already, to those of gfortran");
}
