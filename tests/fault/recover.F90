! Recovers from the death of rank 1, through the interface that FORM names.
program recover
#if FORM == 2008
  use mpi_f08
#elif FORM == 90
  use mpi
#endif
  implicit none
#if FORM == 77
  include 'mpif.h'
#endif
#if FORM == 2008
  type(MPI_Comm) :: shrunken
  type(MPI_Group) :: dead
  type(MPI_Request) :: request
#else
  integer :: shrunken, dead, request
#endif
  integer :: rank, code, class, flag, number
  logical :: is_revoked

  call MPI_Init(code)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  if (rank == 1) call kill(getpid(), 9)

  flag = 7 - rank
  call MPIX_Comm_agree(MPI_COMM_WORLD, flag, code)
  call MPI_Error_class(code, class, number)
  if (class /= MPIX_ERR_PROC_FAILED .or. flag /= 5) error stop 'agree'
  call MPIX_Comm_get_failed(MPI_COMM_WORLD, dead, code)
  call MPI_Group_size(dead, number, code)
  call MPI_Group_free(dead, code)
  if (number /= 1) error stop 'get_failed'
  call MPIX_Comm_ack_failed(MPI_COMM_WORLD, 3, number, code)
  if (number /= 1) error stop 'ack_failed'
  call MPIX_Comm_revoke(MPI_COMM_WORLD, code)
  call MPIX_Comm_is_revoked(MPI_COMM_WORLD, is_revoked, code)
  if (.not. is_revoked) error stop 'is_revoked'
  call MPIX_Comm_ishrink(MPI_COMM_WORLD, shrunken, request, code)
  call MPI_Wait(request, MPI_STATUS_IGNORE, code)
  call MPI_Comm_size(shrunken, number, code)
  if (number /= 2) error stop 'ishrink'
  call MPI_Comm_free(shrunken, code)
  call MPI_Finalize(code)
end program
