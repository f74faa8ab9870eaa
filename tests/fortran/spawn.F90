! Spawning with arrays of strings, and ports and names.
#include "interface.inc"

program spawn
  USE_MPI
  implicit none
  INCLUDE_MPI
  HANDLE(MPI_Comm) :: other, again
  HANDLE(MPI_Info) :: infos(2)
  character(4096) :: commands(2)
  character(12) :: arguments(2, 3), word
  character(MPI_MAX_PORT_NAME) :: port, found
  integer :: rank, codes(3), counts(2), ierror

  call MPI_Init(ierror)
  call MPI_Comm_rank(WORLD, rank, ierror)
  call MPI_Comm_get_parent(other, ierror)
  if (other /= MPI_COMM_NULL) then
    call MPI_Bcast(counts, 2, MPI_INTEGER, 0, other, ierror)
    CHECK(command_argument_count() == counts(min(rank + 1, 2)))
    if (command_argument_count() > 0) then
      call get_command_argument(command_argument_count(), word)
      CHECK(word == merge('last one', 'only    ', rank == 0))
    end if
    call MPI_Comm_disconnect(other, ierror)
    call MPI_Finalize(ierror)
    stop
  end if

  call get_command_argument(0, commands(1))
  commands(2) = commands(1)
  infos = MPI_INFO_NULL
  arguments(1, :) = [character(12) :: 'first', '  last one', '']
  arguments(2, :) = [character(12) :: 'only', '', 'ignored']
  codes = -1
  call MPI_Comm_spawn_multiple(2, commands, arguments, [1, 2], infos, 0, WORLD, other, codes, ierror)
  CHECK(all(codes == MPI_SUCCESS))
  call expect(2, 1)
  call MPI_Comm_spawn_multiple(2, commands, MPI_ARGVS_NULL, [1, 1], infos, 0, WORLD, other, MPI_ERRCODES_IGNORE, ierror)
  call expect(0, 0)
  call MPI_Comm_spawn(commands(1), arguments(1, :), 1, MPI_INFO_NULL, 0, WORLD, other, codes, ierror)
  call expect(2, 0)
  call MPI_Comm_spawn(commands(1), MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, other, codes, ierror)
  call expect(0, 0)

  ! A port's name is unique, so it serves as the service's name too.
  if (rank == 0) then
    call MPI_Open_port(MPI_INFO_NULL, port, ierror)
    call MPI_Publish_name(port, MPI_INFO_NULL, port, ierror)
  end if
  call MPI_Bcast(port, len(port), MPI_CHARACTER, 0, WORLD, ierror)
  if (rank == 0) then
    call MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, again, ierror)
    call MPI_Unpublish_name(port, MPI_INFO_NULL, port, ierror)
    call MPI_Close_port(port, ierror)
  else
    call MPI_Lookup_name(port, MPI_INFO_NULL, found, ierror)
    CHECK(found == port)
    call MPI_Comm_connect(found, MPI_INFO_NULL, 0, MPI_COMM_SELF, again, ierror)
  end if
  call MPI_Comm_disconnect(again, ierror)
  CHECK(again == MPI_COMM_NULL)
  call MPI_Finalize(ierror)

contains
  ! Tells the children how many arguments the first and the others should have.
  subroutine expect(first, others)
    integer, intent(in) :: first, others
    counts = [first, others]
    call MPI_Bcast(counts, 2, MPI_INTEGER, merge(MPI_ROOT, MPI_PROC_NULL, rank == 0), other, ierror)
    call MPI_Comm_disconnect(other, ierror)
  end subroutine
end program
