! Sessions, intercommunicators, graphs, and generalized and partitioned requests: what their
! arguments and callbacks need in Fortran. It takes three ranks.
#include "interface.inc"
module chapters
  USE_MPI
  implicit none
  INCLUDE_MPI
  integer(MPI_ADDRESS_KIND), parameter :: big = 2_8**40
  integer :: rank, next, previous, heard = 0, frees = 0, cancels = 0

contains

  subroutine query(state, status, e)
    integer(MPI_ADDRESS_KIND) :: state
    STATUS(status)
    integer :: e
    FIELD(status, MPI_TAG) = int(state - big)
    call MPI_Status_set_elements(status, MPI_INTEGER, 6, e)
  end subroutine

  subroutine release(state, e)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: e
    frees = frees + int(state - big)
    e = MPI_SUCCESS
  end subroutine

  subroutine count_down(state, e)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: e
    state = state - 1
    e = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, is_complete, e)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: is_complete
    integer :: e
    cancels = cancels + int(state - big) * merge(10, 1, is_complete)
    e = MPI_SUCCESS
  end subroutine

  subroutine hear(session, code)
    HANDLE(MPI_Session) :: session
    integer :: code, e
    CHECK(session /= MPI_SESSION_NULL)
    call MPI_Error_class(code, heard, e)
  end subroutine

  subroutine test_generalized()
    HANDLE(MPI_Request) :: request
    STATUS(status)
    integer(MPI_ADDRESS_KIND), volatile :: variable
    integer :: count, e
    variable = big
    call MPI_Grequest_start(query, count_down, cancel, variable, request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    CHECK(variable == big - 1)
    call MPI_Grequest_start(query, release, cancel, big + 5, request, e)
    call MPI_Cancel(request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Cancel(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    CHECK(FIELD(status, MPI_TAG) == 5 .and. count == 6 .and. frees == 5 .and. cancels == 55)
  end subroutine

  ! Partitions count from 0 in Fortran too.
  subroutine test_partitioned(comm)
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Request) :: requests(2)
    integer, asynchronous :: sent(4), got(4)
    integer :: e
    logical :: arrived
    call MPI_Psend_init(sent, 2, 2_MPI_COUNT_KIND, MPI_INTEGER, next, 0, comm, MPI_INFO_NULL, requests(1), e)
    call MPI_Precv_init(got, 4, 1_MPI_COUNT_KIND, MPI_INTEGER, previous, 0, comm, MPI_INFO_NULL, requests(2), e)
    call MPI_Startall(2, requests, e)
    sent = [1, 2, 3, 4] + 10 * rank
    call MPI_Pready_list(2, [1, 0], requests(1), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    call MPI_Parrived(requests(2), 3, arrived, e)
    CHECK(arrived .and. all(got == [1, 2, 3, 4] + 10 * previous))
    call MPI_Request_free(requests(1), e)
    call MPI_Request_free(requests(2), e)
  end subroutine

  subroutine test_graphs(comm)
    HANDLE(MPI_Comm) :: comm, ring
    HANDLE(MPI_Datatype) :: types(1)
    integer :: sources(1), destinations(1), weights(1), got(2), indegree, outdegree, e
    logical :: is_weighted
    call MPI_Dist_graph_create_adjacent(comm, 1, [previous], MPI_UNWEIGHTED, 1, [next], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., ring, e)
    call MPI_Dist_graph_neighbors_count(ring, indegree, outdegree, is_weighted, e)
    CHECK(indegree == 1 .and. outdegree == 1 .and. .not. is_weighted)
    types = MPI_INTEGER
    got = -1
    call MPI_Neighbor_alltoallw([rank], [1], [0_8], types, got, [1], [4_8], types, ring, e)
    CHECK(all(got == [-1, previous]))
    call MPI_Comm_free(ring, e)

    call MPI_Dist_graph_create(comm, 1, [rank], [1], [next], [7 + rank], MPI_INFO_NULL, .false., ring, e)
    call MPI_Dist_graph_neighbors(ring, 1, sources, weights, 1, destinations, MPI_UNWEIGHTED, e)
    CHECK(sources(1) == previous .and. destinations(1) == next .and. weights(1) == 7 + previous)
    call MPI_Comm_free(ring, e)

    call MPI_Graph_create(comm, 3, [2, 4, 6], [2, 1, 0, 2, 1, 0], .false., ring, e)
    call MPI_Neighbor_allgather([rank], 1, MPI_INTEGER, got, 1, MPI_INTEGER, ring, e)
    CHECK(all(got == [previous, next]))
    call MPI_Comm_free(ring, e)
  end subroutine

  subroutine test_intercomm(comm)
    HANDLE(MPI_Comm) :: comm, local, inter, merged
    integer :: got(1), merged_rank, e
    call MPI_Comm_split(comm, min(rank, 1), 0, local, e)
    call MPI_Intercomm_create(local, 0, comm, 1 - min(rank, 1), 0, inter, e)
    got = 0
    call MPI_Reduce([rank], got, 1, MPI_INTEGER, MPI_SUM, merge(MPI_ROOT, 0, rank == 0), inter, e)
    CHECK(got(1) == merge(3, 0, rank == 0))
    call MPI_Intercomm_merge(inter, rank == 0, merged, e)
    call MPI_Comm_rank(merged, merged_rank, e)
    CHECK(merged_rank == previous)
    call MPI_Comm_free(merged, e)
    call MPI_Comm_free(inter, e)
    call MPI_Comm_free(local, e)
  end subroutine

  subroutine test_booleans()
    logical :: yes, no, is_set
    integer :: e
    call MPI_Abi_get_fortran_booleans(storage_size(yes) / 8, yes, no, is_set, e)
    CHECK(is_set .and. yes .and. .not. no)
  end subroutine
end module

program main
  use chapters
  implicit none
  HANDLE(MPI_Session) :: session
  HANDLE(MPI_Errhandler) :: handler
  HANDLE(MPI_Group) :: group
  HANDLE(MPI_Comm) :: comm
  character(20) :: name
  integer :: length, e
  call MPI_Session_create_errhandler(hear, handler, e)
  call MPI_Session_init(MPI_INFO_NULL, handler, session, e)
  call MPI_Group_from_session_pset(session, 'nowhere', group, e)
  CHECK(heard == MPI_ERR_ARG .and. group == MPI_GROUP_NULL)
  length = len(name)
  call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name, e)
  CHECK(name == 'mpi://WORLD' .and. length == 11)
  call MPI_Group_from_session_pset(session, name, group, e)
  call MPI_Comm_create_from_group(group, 'chapters', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm, e)
  call MPI_Comm_rank(comm, rank, e)
  next = mod(rank + 1, 3)
  previous = mod(rank + 2, 3)
  call test_generalized()
  call test_partitioned(comm)
  call test_graphs(comm)
  call test_intercomm(comm)
  call test_booleans()
  call MPI_Comm_free(comm, e)
  call MPI_Session_finalize(session, e)
  CHECK(session == MPI_SESSION_NULL)
end program
