! A profiling layer replaces procedures by the standard's specific names.
#include "interface.inc"
module counts
  integer :: rank_calls = 0, isend_calls = 0
end module

#ifdef WITH_F08
subroutine MPI_Comm_rank_f08(comm, rank, e)
  use mpi_f08, only: MPI_Comm, PMPI_Comm_rank
  use counts
  type(MPI_Comm), intent(in) :: comm
  integer, intent(out) :: rank
  integer, optional, intent(out) :: e
  rank_calls = rank_calls + 1
  call PMPI_Comm_rank(comm, rank, e)
end subroutine

subroutine MPI_Isend_f08ts(buf, n, datatype, dest, tag, comm, request, e)
  use mpi_f08, hidden => MPI_Isend_f08ts
  use counts
  type(*), dimension(..), intent(in), asynchronous :: buf
  integer, intent(in) :: n, dest, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  type(MPI_Request), intent(out) :: request
  integer, optional, intent(out) :: e
  isend_calls = isend_calls + 1
  CHECK(size(buf) == n)
  call PMPI_Isend(buf, n, datatype, dest, tag, comm, request, e)
end subroutine
#else
subroutine MPI_Comm_rank(comm, rank, e)
  use counts
  integer :: comm, rank, e
  rank_calls = rank_calls + 1
  call PMPI_Comm_rank(comm, rank, e)
end subroutine

subroutine MPI_Isend(buf, n, datatype, dest, tag, comm, request, e)
  use counts
  integer :: buf(*), n, datatype, dest, tag, comm, request, e
  isend_calls = isend_calls + 1
  call PMPI_Isend(buf, n, datatype, dest, tag, comm, request, e)
end subroutine
#endif

program profiling
  use counts
  USE_MPI
  implicit none
  INCLUDE_MPI
  integer, asynchronous :: sent(5)
  integer :: rank, got(3), e
  HANDLE(MPI_Request) :: request

  call MPI_Init(e)
  call MPI_Comm_rank(WORLD, rank, e)
  call PMPI_Comm_rank(WORLD, rank, e)
  sent = [1, 2, 3, 4, 5]
#ifdef WITH_F08
  call MPI_Isend(sent(1:5:2), 3, MPI_INTEGER, rank, 0, WORLD, request)
#else
  sent(2:3) = [3, 5]
  call MPI_Isend(sent, 3, MPI_INTEGER, rank, 0, WORLD, request, e)
#endif
  call MPI_Recv(got, 3, MPI_INTEGER, rank, 0, WORLD, MPI_STATUS_IGNORE, e)
  call MPI_Wait(request, MPI_STATUS_IGNORE, e)
  CHECK(all(got == [1, 3, 5]) .and. rank_calls == 1 .and. isend_calls == 1)
  call MPI_Finalize(e)
end program
