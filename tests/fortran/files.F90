! Files: names, offsets, split collectives, error handlers and a registered representation.
#include "interface.inc"
module file_callbacks
  use, intrinsic :: iso_c_binding
  USE_MPI
  implicit none
  INCLUDE_MPI
  integer :: heard = 0

contains

  subroutine hear(file, code)
    HANDLE(MPI_File) :: file
    integer :: code, e
    CHECK(file == MPI_FILE_NULL)
    call MPI_Error_class(code, heard, e)
  end subroutine

  subroutine four_bytes(datatype, extent, state, e)
    HANDLE(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, state
    integer :: e
    CHECK(datatype == MPI_INTEGER .and. state == 1000)
    extent = 4
    e = MPI_SUCCESS
  end subroutine

  subroutine add_state(memory, datatype, n, file, position, state, e)
    HANDLE(MPI_Datatype) :: datatype
    integer :: n, e
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
#ifdef WITH_F08
    type(c_ptr), value :: memory, file
    integer, pointer :: from(:), to(:)
    call c_f_pointer(memory, from, [n])
    call c_f_pointer(file, to, [n])
    to = from + int(state)
#else
    integer :: memory(n), file(n)
    file = memory + int(state)
#endif
    CHECK(datatype == MPI_INTEGER .and. position == 0)
    e = MPI_SUCCESS
  end subroutine
end module

program files
  use file_callbacks
  implicit none
  HANDLE(MPI_File) :: file
  HANDLE(MPI_Errhandler) :: handler
  HANDLE(MPI_Datatype) :: etype, filetype
  STATUS(status)
  integer(MPI_OFFSET_KIND), parameter :: far = 2_8**33
  integer(MPI_OFFSET_KIND) :: disp
  integer :: rank, n, e, id
  integer, asynchronous :: found(8)
  character(40) :: name
  character(MPI_MAX_DATAREP_STRING) :: datarep
  logical :: flag

  call MPI_Init(e)
  call MPI_Comm_rank(WORLD, rank, e)
  id = getpid()
  call MPI_Bcast(id, 1, MPI_INTEGER, 0, WORLD, e)
  write (name, '(a, i0)') 'file-', id
  call MPI_Register_datarep('shifted', MPI_CONVERSION_FN_NULL, add_state, four_bytes, &
                            1000_MPI_ADDRESS_KIND, e)
  CHECK(e == MPI_SUCCESS)

  call MPI_File_open(WORLD, '  ' // name, MPI_MODE_CREATE + MPI_MODE_RDWR + &
                     MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file, e)
  inquire (file=name, exist=flag)
  CHECK(e == MPI_SUCCESS .and. flag)
  call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL, e)
  call MPI_File_set_view(file, far, MPI_INTEGER, MPI_INTEGER, 'shifted ', MPI_INFO_NULL, e)
  call MPI_File_get_view(file, disp, etype, filetype, datarep, e)
  CHECK(disp == far .and. etype == MPI_INTEGER .and. datarep == 'shifted')
  call MPI_File_write_ordered(file, [rank, 7], 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
  call MPI_File_sync(file, e)

  found = 0
  call MPI_File_read_all_begin(file, found, 8, MPI_INTEGER, e)
  call MPI_File_read_all_end(file, found, status, e)
  call MPI_Get_count(status, MPI_INTEGER, n, e)
  CHECK(n == 4 .and. all(found == [1000, 1007, 1001, 1007, 0, 0, 0, 0]))
#ifdef WITH_F08
  found = 0
  call MPI_File_read_at_all_begin(file, 0_MPI_OFFSET_KIND, found(2::2), 3_MPI_COUNT_KIND, MPI_INTEGER)
  call MPI_File_read_at_all_end(file, found(2::2), status)
  CHECK(all(found == [0, 1000, 0, 1007, 0, 1001, 0, 0]))
#endif
  call MPI_File_set_atomicity(file, .true., e)
  call MPI_File_get_atomicity(file, flag, e)
  CHECK(flag)
  call MPI_File_close(file, e)
  CHECK(file == MPI_FILE_NULL)

  call MPI_File_create_errhandler(hear, handler, e)
  call MPI_File_set_errhandler(MPI_FILE_NULL, handler, e)
  call MPI_Errhandler_free(handler, e)
  call MPI_File_delete(name, MPI_INFO_NULL, e)
  CHECK(heard == MPI_ERR_NO_SUCH_FILE)
  call MPI_Finalize(e)
end program
