! Prints the library's name and the job's size.
program hello
  use mpi_f08
  implicit none
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: library
  type(MPI_Comm) :: comm
  integer :: length, rank, count = 1

  call MPI_Init()
  comm = MPI_COMM_WORLD
  if (comm == MPI_COMM_NULL) error stop  ! this operator is in libtutti_modules.a
  call MPI_Get_library_version(library, length)
  call MPI_Comm_rank(comm, rank)
  call MPI_Allreduce(MPI_IN_PLACE, count, 1, MPI_INTEGER, MPI_SUM, comm)
  if (rank == 0) print '(a, 1x, i0)', library(1:5), count
  call MPI_Finalize()
end program
