! What only mpi_f08 has.
#include "interface.inc"
module large_operation
  use, intrinsic :: iso_c_binding
  use mpi_f08
contains
  subroutine multiply(left, right, n, datatype)
    type(c_ptr), value :: left, right
    integer(MPI_COUNT_KIND) :: n
    type(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call c_f_pointer(left, a, [n])
    call c_f_pointer(right, b, [n])
    b = a * b
  end subroutine
end module

program modern
  use large_operation
  implicit none
  integer, parameter :: large = MPI_COUNT_KIND
  type(MPI_Status) :: status, back
  type(MPI_Datatype) :: vast
  type(MPI_Op) :: op
  class(*), allocatable :: anything
  integer, allocatable :: absent(:, :)
  integer(large) :: n
  integer :: rank, got(2), old(MPI_STATUS_SIZE), narrow

  CHECK(MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING)
  call MPI_Init()
  call MPI_Comm_rank(comm=WORLD, rank=rank)
  allocate (anything, source=WORLD)
  deallocate (anything)
  CHECK(all([WORLD, MPI_COMM_SELF] /= MPI_COMM_NULL) .and. MPI_Comm(WORLD%MPI_VAL) == WORLD)

  call MPI_Sendrecv([7, 8], 2_large, MPI_INTEGER, 1 - rank, 4, got, 2_large, MPI_INTEGER, &
                    MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, status)
  call MPI_Status_f082f(status, old)
  CHECK(old(MPI_SOURCE) == 1 - rank .and. old(MPI_TAG) == 4)
  call MPI_Status_f2f08(old, back)
  call MPI_Get_count(back, MPI_INTEGER, n)
  CHECK(n == 2 .and. all(got == [7, 8]))

  call MPI_Allgatherv(rank, 1_large, MPI_INTEGER, got, [1_large, 1_large], &
                      [1_MPI_ADDRESS_KIND, 0_MPI_ADDRESS_KIND], MPI_INTEGER, WORLD)
  CHECK(all(got == [1, 0]))
  if (rank == 0) allocate (absent(1, 2))
  call MPI_Gather(rank, 1, MPI_INTEGER, absent, 1, MPI_INTEGER, 0, WORLD)
  if (rank == 0) then
    CHECK(all(absent(1, :) == [0, 1]))
    deallocate (absent)
  end if

  call MPI_Type_contiguous(2_large**35, MPI_BYTE, vast)
  call MPI_Type_size(vast, n)
  call MPI_Type_size(vast, narrow)
  CHECK(n == 2_large**35 .and. narrow == MPI_UNDEFINED)
  call MPI_Type_free(vast)

  call MPI_Op_create_c(multiply, .true., op)
  call MPI_Allreduce([2, 3] + rank, got, 2, MPI_INTEGER, op, WORLD)
  CHECK(all(got == [6, 12]))
  call MPI_Op_free(op)
  call MPI_Finalize()
end program
