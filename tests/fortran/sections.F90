! A call on an array section must do what it does on a contiguous copy, and touch nothing else.
#include "interface.inc"
program sections
  use mpi_f08
  implicit none
  integer, parameter :: side = 6, calls = 14
  integer, target, asynchronous :: from(side, side, side), to(side, side, side)
  integer :: rank, ranks, left, right, trial, n
  integer(8) :: seed = 20240611
  type(MPI_Datatype) :: alternate, triple

  call MPI_Init()
  call MPI_Comm_rank(WORLD, rank)
  call MPI_Comm_size(WORLD, ranks)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  call MPI_Type_vector(2, 1, 2, MPI_INTEGER, alternate)
  call MPI_Type_contiguous(3, MPI_INTEGER, triple)
  call MPI_Type_commit(alternate)
  call MPI_Type_commit(triple)

  do trial = 1, 60 * calls
    call compare_with_copy(mod(trial, calls))
  end do
  call parts_of_elements()
  call rest_of_section_is_the_programs()
  call freed_request()
  call refusals()
  call MPI_Finalize()

contains

  ! The same on all ranks.
  integer function random(low, high)
    integer, intent(in) :: low, high
    seed = mod(seed * 48271, 2147483647_8)
    random = low + int(mod(seed, int(high - low + 1, 8)))
  end function

  ! First, last and step in each dimension, for at least `least` elements.
  function random_section(least) result(s)
    integer, intent(in) :: least
    integer :: s(3, 3), i
    do
      do i = 1, 3
        s(:, i) = [random(1, side), random(1, side), random(1, 2)]
        if (random(1, 3) == 1) s(:, i) = [1, side, 1]
        if (s(2, i) < s(1, i)) s(3, i) = -s(3, i)
      end do
      if (product((s(2, :) - s(1, :)) / s(3, :) + 1) >= least) return
    end do
  end function

#define CUT(array, s) array(s(1,1):s(2,1):s(3,1), s(1,2):s(2,2):s(3,2), s(1,3):s(2,3):s(3,3))
  subroutine compare_with_copy(which)
    integer, intent(in) :: which
    integer :: s(3, 3), t(3, 3), expected(side, side, side), i
    integer, allocatable :: from_copy(:, :, :), to_copy(:, :, :)
    s = random_section(3 * ranks)
    t = random_section(3 * ranks)
    from = reshape([(1000 * rank + i, i = 1, side**3)], shape(from))
    to = -from
    expected = to
    from_copy = CUT(from, s)
    to_copy = CUT(to, t)
    n = random(3 * ranks, min(size(from_copy), size(to_copy)))
    call operate(which, from_copy, to_copy)
    CUT(expected, t) = to_copy
    call operate(which, CUT(from, s), CUT(to, t))
    if (any(to /= expected)) print *, 'call', which, 'count', n, 'from', s, 'to', t
    CHECK(all(to == expected))
  end subroutine

  subroutine operate(which, a, b)
    integer, intent(in) :: which
    integer, asynchronous :: a(:, :, :), b(:, :, :)
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: status
    integer :: counts(ranks), places(ranks), i, position
    counts = [(1 + mod(i, n / ranks), i = 1, ranks)]
    places = [((ranks - i) * (n / ranks), i = 1, ranks)]
    requests = MPI_REQUEST_NULL
    select case (which)
    case (0)
      call MPI_Sendrecv(a, n, MPI_INTEGER, right, 0, b, size(b), MPI_INTEGER, left, 0, WORLD, status)
      call MPI_Get_count(status, MPI_INTEGER, i)
      CHECK(i == n)
    case (1)
      call MPI_Irecv(b, n, MPI_INTEGER, left, 0, WORLD, requests(1))
      call MPI_Issend(a, n / 3, triple, right, 0, WORLD, requests(2))
    case (2)
      call MPI_Irecv(b, n / 3, alternate, left, 0, WORLD, requests(1))
      call MPI_Isend(a, n / 3, alternate, right, 0, WORLD, requests(2))
    case (3)
      call MPI_Recv_init(b, n, MPI_INTEGER, left, 0, WORLD, requests(1))
      call MPI_Send_init(a, n, MPI_INTEGER, right, 0, WORLD, requests(2))
      call run_twice(requests, a, b)
    case (4)
      call MPI_Recv_init(b, n / 3, alternate, left, 0, WORLD, requests(1))
      call MPI_Send_init(a, n / 3, alternate, right, 0, WORLD, requests(2))
      call run_twice(requests, a, b)
    case (5)
      call MPI_Allreduce(a, b, n, MPI_INTEGER, MPI_SUM, WORLD)
    case (6)
      call MPI_Iallreduce(MPI_IN_PLACE, b, n / 2, MPI_2INTEGER, MPI_MINLOC, WORLD, requests(1))
    case (7)
      call MPI_Igatherv(a, counts(rank + 1), MPI_INTEGER, b, counts, places, MPI_INTEGER, 0, &
                        WORLD, requests(1))
    case (8)
      call MPI_Alltoall(a, n / ranks, MPI_INTEGER, b, n / ranks, MPI_INTEGER, WORLD)
    case (9)
      call MPI_Scan_init(a, b, n, MPI_INTEGER, MPI_SUM, WORLD, MPI_INFO_NULL, requests(1))
      call MPI_Barrier_init(WORLD, MPI_INFO_NULL, requests(2))
      call run_twice(requests, a, b)
    case (10)
      call MPI_Ibcast(b, int(n, MPI_COUNT_KIND), MPI_INTEGER, ranks - 1, WORLD, requests(1))
    case (11)
      position = 0
      call MPI_Pack(a, n - 1, MPI_INTEGER, b, 4 * n, position, WORLD)
    case (12)
      call MPI_Reduce_local(a, b, n, MPI_INTEGER, MPI_PROD)
    case (13)
      call MPI_Sendrecv_replace(b, 4 * n - 1, MPI_BYTE, right, 0, left, 0, WORLD, status)
    end select
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  end subroutine

  ! Each start must see the arrays as they are then.
  subroutine run_twice(requests, a, b)
    type(MPI_Request) :: requests(2)
    integer, asynchronous :: a(:, :, :), b(:, :, :)
    integer :: round
    do round = 1, 2
      a = a + b(1, 1, 1)
      b = b + round
      call MPI_Startall(2, requests)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    end do
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))
  end subroutine

  subroutine parts_of_elements()
    type :: particle
      real(8) :: x
      integer :: id
    end type
    type(particle), asynchronous :: p(4)
    character(3), asynchronous :: words(2)
    type(MPI_Request) :: requests(2)
    integer(MPI_ADDRESS_KIND) :: first, all_of_them
    p = particle(0.5d0, 0)
    words = 'abc'
    call MPI_Irecv(p%id, 4, MPI_INTEGER, left, 1, WORLD, requests(1))
    call MPI_Irecv(words(:)(2:3), 3, MPI_CHARACTER, left, 2, WORLD, requests(2))
    call MPI_Barrier(WORLD)
    call MPI_Send([1, 2, 3, 4], 4, MPI_INTEGER, right, 1, WORLD)
    call MPI_Send('XYZ', 3, MPI_CHARACTER, right, 2, WORLD)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    CHECK(all(p%id == [1, 2, 3, 4]) .and. all(p%x == 0.5d0) .and. all(words == ['aXY', 'aZc']))
    call MPI_Get_address(p(1)%id, first)
    call MPI_Get_address(p%id, all_of_them)
    CHECK(first == all_of_them)
  end subroutine

  subroutine rest_of_section_is_the_programs()
    type(MPI_Request) :: request
    logical :: done
    to = 0
    call MPI_Irecv(to(1, :, 1), 1, alternate, left, 0, WORLD, request)
    to(1, 2, 1) = 5
    call MPI_Send([7, 8], 2, MPI_INTEGER, right, 0, WORLD)
    done = .false.
    do while (.not. done)
      call MPI_Request_get_status(request, done, MPI_STATUS_IGNORE)
    end do
    CHECK(all(to(1, 1:4, 1) == [7, 5, 8, 0]))
    to(1, 1, 1) = 9
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(to(1, 1, 1) == 9)
  end subroutine

  ! A later message tells that the freed receive has finished.
  subroutine freed_request()
    type(MPI_Request) :: request
    to = 0
    call MPI_Irecv(to(1, :, 1), 1, alternate, left, 0, WORLD, request)
    call MPI_Request_free(request)
    call MPI_Barrier(WORLD)
    call MPI_Ssend([7, 8], 2, MPI_INTEGER, right, 0, WORLD)
    call MPI_Barrier(WORLD)
    CHECK(all(to(1, 1:3, 1) == [7, 0, 8]))
  end subroutine

  subroutine refusals()
    type(MPI_Request) :: request
    integer :: code, class
    call MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    call MPI_Irecv(to(1, :, 1), side + 1, MPI_INTEGER, left, 0, WORLD, request, code)
    call MPI_Error_class(code, class)
    CHECK(class == MPI_ERR_COUNT .and. request == MPI_REQUEST_NULL)
    call MPI_Send(to(1, :, 1), 1, MPI_DATATYPE_NULL, right, 0, WORLD, code)
    call MPI_Error_class(code, class)
    CHECK(class == MPI_ERR_TYPE)
    call MPI_Buffer_attach(to(1:side:2, :, :), 400, code)
    call MPI_Error_class(code, class)
    CHECK(class == MPI_ERR_BUFFER)
    call MPI_Sendrecv_replace(to(1, 2:1, :), 0, MPI_INTEGER, right, 0, left, 0, WORLD, &
                              MPI_STATUS_IGNORE, code)
    CHECK(code == MPI_SUCCESS)
  end subroutine

end program
