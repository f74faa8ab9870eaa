! Windows: their memory, attributes and handlers, and each family of operation.
#include "interface.inc"

subroutine note_error(win, code)
  USE_MPI
  implicit none
  INCLUDE_MPI
  HANDLE(MPI_Win) :: win
  integer :: code, last_class, ierror
  common /errors/ last_class
  call MPI_Error_class(code, last_class, ierror)
end subroutine

program windows
  use, intrinsic :: iso_c_binding
  USE_MPI
  implicit none
  INCLUDE_MPI
  external :: note_error
  HANDLE(MPI_Win) :: win
  HANDLE(MPI_Errhandler) :: handler
  HANDLE(MPI_Request) :: request
  integer(MPI_ADDRESS_KIND), parameter :: start = 0, bytes = 16
  integer(MPI_ADDRESS_KIND) :: value, address
  integer, volatile :: cells(4), going(8), coming(8), seen
  integer, pointer :: shared(:)
  type(c_ptr) :: base
  integer :: rank, other, unit, length, last_class, ierror, i
  common /errors/ last_class
  character(MPI_MAX_OBJECT_NAME) :: name
  logical :: found

  call MPI_Init(ierror)
  call MPI_Comm_rank(WORLD, rank, ierror)
  other = 1 - rank
  going = [(10 * rank + i, i = 1, 8)]
  coming = 0
  cells = 0
  call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, WORLD, win, ierror)
  call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, ierror)
  CHECK(found .and. value == bytes)
  call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, ierror)
  call MPI_Get_address(cells, address, ierror)
  CHECK(value == address)
  call MPI_Win_set_name(win, 'cells', ierror)
  call MPI_Win_get_name(win, name, length, ierror)
  CHECK(name == 'cells' .and. length == 5)

  call MPI_Win_fence(0, win, ierror)
  call MPI_Put(going, 4, MPI_INTEGER, other, start, 4, MPI_INTEGER, win, ierror)
  call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, ierror)
  CHECK(all(cells == [(10 * other + i, i = 1, 4)]))
  call MPI_Barrier(WORLD, ierror)

  call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, win, ierror)
  call MPI_Fetch_and_op(going, seen, MPI_INTEGER, other, start, MPI_SUM, win, ierror)
  call MPI_Rget_accumulate(going, 0, MPI_DATATYPE_NULL, coming, 4, MPI_INTEGER, other, start, 4, &
                           MPI_INTEGER, MPI_NO_OP, win, request, ierror)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call MPI_Win_flush(other, win, ierror)
  CHECK(seen == going(1) .and. coming(1) == 2 * going(1))
#if defined(WITH_F08)
  ! Sections with gaps stay in use after the call, so they cannot be copied.
  coming = 0
  call MPI_Accumulate(going(2::2), 4, MPI_INTEGER, other, start, 4, MPI_INTEGER, MPI_REPLACE, win)
  call MPI_Win_flush(other, win)
  call MPI_Get(coming(1::2), 4, MPI_INTEGER, other, start, 4, MPI_INTEGER, win)
  call MPI_Win_flush(other, win)
  CHECK(all(coming(1::2) == going(2::2)) .and. all(coming(2::2) == 0))
#endif
  call MPI_Win_unlock(other, win, ierror)

  call MPI_Win_create_errhandler(note_error, handler, ierror)
  call MPI_Win_set_errhandler(win, handler, ierror)
  call MPI_Errhandler_free(handler, ierror)
  call MPI_Win_complete(win, ierror)
  CHECK(ierror /= MPI_SUCCESS .and. last_class == MPI_ERR_RMA_SYNC)
  call MPI_Win_free(win, ierror)
  CHECK(win == MPI_WIN_NULL)

  call MPI_Win_allocate_shared(bytes, 4, MPI_INFO_NULL, WORLD, base, win, ierror)
  call c_f_pointer(base, shared, [4])
  shared = rank + 1
  call MPI_Win_fence(0, win, ierror)
  call MPI_Win_shared_query(win, other, value, unit, base, ierror)
  call c_f_pointer(base, shared, [4])
  CHECK(value == bytes .and. unit == 4 .and. all(shared == other + 1))
  call MPI_Win_free(win, ierror)
  call MPI_Finalize(ierror)
end program
