! Lets one test source use any of the three interfaces.
#if defined(WITH_F08)
#define USE_MPI use mpi_f08
#define HANDLE(name) type(name)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, n) type(MPI_Status) :: name(n)
#define FIELD(status, field) status%field
#define FIELD_AT(statuses, i, field) statuses(i)%field
#else
#define HANDLE(name) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, n) integer :: name(MPI_STATUS_SIZE, n)
#define FIELD(status, field) status(field)
#define FIELD_AT(statuses, i, field) statuses(field, i)
#endif

#if defined(WITH_MPIF)
#define USE_MPI
#define INCLUDE_MPI include 'mpif.h'
#else
#define INCLUDE_MPI
#endif

#if defined(WITH_MPI)
#define USE_MPI use mpi
#endif

#define WORLD MPI_COMM_WORLD
#define CHECK(holds) if (.not. (holds)) call fail(__LINE__)

subroutine fail(line)
  integer :: line
  write (0, '(a, i0)') 'check failed on line ', line
  error stop 1
end subroutine
