! The calls of fortran.c. They use mpif.h, since a peer's modules suit only the compiler that made them.
subroutine call_from_fortran(which, sent, received, n, root, from, to) bind(c)
  use, intrinsic :: iso_c_binding
  implicit none
  include 'mpif.h'
  integer(c_int), value :: which, n, root, from, to
  real(c_double) :: sent(*), received(*)
  integer, parameter :: double = MPI_DOUBLE_PRECISION, world = MPI_COMM_WORLD
  integer :: status(MPI_STATUS_SIZE), code

  select case (which)
  case (0)
    call MPI_Sendrecv(sent, n, double, to, 0, received, n, double, from, 0, world, status, code)
  case (1)
    call MPI_Bcast(received, n, double, root, world, code)
  case (2)
    call MPI_Allreduce(sent, received, n, double, MPI_MAX, world, code)
  case (3)
    call MPI_Alltoall(sent, n, double, received, n, double, world, code)
  case default
    call MPI_Barrier(world, code)
  end select
end subroutine
