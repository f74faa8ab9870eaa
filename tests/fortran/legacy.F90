! What old programs pass after changing only their INCLUDE line to USE MPI.
#include "interface.inc"
program legacy
  use mpi
  implicit none
  integer :: rank, ranks, peer, request, requests(2, 1), statuses(MPI_STATUS_SIZE, 2), line, e
  integer :: status(MPI_STATUS_SIZE), flat(2 * MPI_STATUS_SIZE), counts(0:1, 1), places(2), both(2)
  integer(MPI_ADDRESS_KIND) :: address
  character(5) :: word
  type :: record
    real, allocatable :: unsent(:)
    integer :: id
  end type
  type(record) :: item

  call MPI_Init(e)
  call MPI_Comm_rank(WORLD, rank, e)
  call MPI_Comm_size(comm=WORLD, size=ranks, ierror=e)
  peer = 1 - rank

  ! A scalar for an array of one, a lone status for an array, and either sentinel for the other.
  call MPI_Isend('hello', 5, MPI_CHARACTER, peer, 1, WORLD, request, e)
  call MPI_Recv(word, 5, MPI_CHARACTER, peer, 1, WORLD, statuses(1, 2), e)
  call MPI_Waitall(1, request, status, e)
  CHECK(word == 'hello' .and. statuses(MPI_TAG, 2) == 1 .and. request == MPI_REQUEST_NULL)
  call MPI_Irecv(item%id, 1, MPI_INTEGER, peer, 2, WORLD, requests(1, 1), e)
  call MPI_Isend(rank, 1, MPI_INTEGER, peer, 2, WORLD, requests(2, 1), e)
  call MPI_Waitall(2, requests, flat, e)
  CHECK(item%id == peer .and. flat(MPI_SOURCE) == peer)
  call MPI_Waitall(2, requests, MPI_STATUS_IGNORE, e)
  call MPI_Wait(MPI_REQUEST_NULL, MPI_STATUSES_IGNORE, e)
  call MPI_Waitall(1, MPI_REQUEST_NULL, status, e)
  CHECK(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0))

  counts = 1
  places = [1, 0]
  call MPI_Allgatherv(rank, 1, MPI_INTEGER, both, counts, places(1), [MPI_INTEGER], WORLD, e)
  CHECK(all(both == [1, 0]))
  call MPI_Cart_create(WORLD, 1, ranks, .true., .false., line, e)
  call MPI_Cart_coords(line, peer, 1, both(1), e)
  CHECK(both(1) == peer)
  call MPI_Comm_free(line, e)

  call MPI_Alloc_mem(8_MPI_ADDRESS_KIND, MPI_INFO_NULL, address, e)
  CHECK(address /= 0)
  call MPI_Free_mem(%val(address), e)
  CHECK(.not. MPI_SUBARRAYS_SUPPORTED)
  call removed_calls()
  call MPI_Finalize(e)

contains

  subroutine removed_calls()
    integer :: row(6), offsets(2), bytes, spaced, pair, handler
    row = [1, 2, 3, 4, 5, 6] * (1 + rank)
    call MPI_Address(row(1), offsets(1), e)
    call MPI_Address(row(4), offsets(2), e)
    offsets = offsets - offsets(1)
    call MPI_Type_extent(MPI_INTEGER, bytes, e)
    call MPI_Type_hvector(2, 1, 2 * bytes, MPI_INTEGER, spaced, e)
    call MPI_Type_struct(2, [1, 1], offsets, [MPI_INTEGER, spaced], pair, e)
    call MPI_Type_commit(pair, e)
    call MPI_Bcast(row, 1, pair, 0, WORLD, e)
    CHECK(all(row == [1, 2, 3, 4, 5, 6] * (1 + rank * [0, 1, 1, 0, 1, 0])))

    call MPI_Type_hindexed(2, [1, 1], [-8, 4], MPI_INTEGER, spaced, e)
    call MPI_Type_lb(spaced, offsets(1), e)
    call MPI_Type_ub(spaced, offsets(2), e)
    CHECK(all(offsets == [-8, 8]))
    call MPI_Errhandler_set(WORLD, MPI_ERRORS_RETURN, e)
    call MPI_Errhandler_get(WORLD, handler, e)
    CHECK(handler == MPI_ERRORS_RETURN)
  end subroutine

end program
