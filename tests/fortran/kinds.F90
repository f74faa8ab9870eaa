! Every kind of parameter, in each direction.
#include "interface.inc"
program kinds
  use, intrinsic :: iso_c_binding
  USE_MPI
  implicit none
  INCLUDE_MPI
  integer :: rank, ranks, left, right, provided, e
  logical :: flag

  call MPI_Initialized(flag, e)
  CHECK(.not. flag)
  e = -1
  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, e)
  CHECK(e == MPI_SUCCESS .and. provided >= MPI_THREAD_SINGLE)
  call MPI_Comm_rank(WORLD, rank, e)
  call MPI_Comm_size(WORLD, ranks, e)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  call MPI_Pcontrol(1)
  CHECK(MPI_Wtick() > 0 .and. MPI_Wtick() < 1 .and. MPI_Wtime() >= 0 .and. PMPI_Wtime() >= 0)

  call statuses_and_indices()
  call long_arrays_of_handles()
  call addresses_and_datatypes()
  call in_place()
  call logicals_and_ranges()
  call strings()
  call memory()
  call sized_types()
  call errors()

  call MPI_Finalize(e)
  call MPI_Finalized(flag, e)
  CHECK(flag .eqv. .true.)

contains

  subroutine statuses_and_indices()
    HANDLE(MPI_Request) :: requests(3)
    HANDLE(MPI_Message) :: message
    STATUS(status)
    STATUSES(statuses, 3)
    integer, volatile :: got(3)
    integer :: which, done, indices(3), n

    requests = MPI_REQUEST_NULL
    call MPI_Waitany(3, requests, which, status, e)
    CHECK(which == MPI_UNDEFINED)
    indices = 77
    call MPI_Waitsome(3, requests, done, indices, statuses, e)
    CHECK(done == MPI_UNDEFINED .and. all(indices == 77))

    call MPI_Irecv(got(1), 1, MPI_INTEGER, left, 1, WORLD, requests(1), e)
    call MPI_Irecv(got(3), 1, MPI_INTEGER, MPI_ANY_SOURCE, 3, WORLD, requests(3), e)
    call MPI_Testany(3, requests(1:3), which, flag, MPI_STATUS_IGNORE, e)
    CHECK(.not. flag .and. which == MPI_UNDEFINED)
    call MPI_Barrier(WORLD, e)
    call MPI_Send(rank, 1, MPI_INTEGER, right, 3, WORLD, e)
    call MPI_Waitsome(3, requests, done, indices, statuses, e)
    CHECK(done == 1 .and. all(indices == [3, 77, 77]) .and. got(3) == left)
    CHECK(FIELD_AT(statuses, 1, MPI_SOURCE) == left .and. FIELD_AT(statuses, 1, MPI_TAG) == 3)
    CHECK(requests(3) == MPI_REQUEST_NULL .and. requests(1) /= MPI_REQUEST_NULL)
    call MPI_Barrier(WORLD, e)
    call MPI_Send(rank, 1, MPI_INTEGER, right, 1, WORLD, e)
    call MPI_Waitany(3, requests, which, status, e)
    CHECK(which == 1 .and. FIELD(status, MPI_TAG) == 1)

    call MPI_Send([4, 5], 2, MPI_INTEGER, right, 7, WORLD, e)
    call MPI_Mprobe(left, MPI_ANY_TAG, WORLD, message, status, e)
    call MPI_Get_count(status, MPI_INTEGER, n, e)
    CHECK(n == 2)
    call MPI_Mrecv(got, 2, MPI_INTEGER, message, MPI_STATUS_IGNORE, e)
    CHECK(message == MPI_MESSAGE_NULL .and. all(got(1:2) == [4, 5]))
    CHECK(FIELD(MPI_STATUS_IGNORE, MPI_TAG) == 0)
    call MPI_Status_set_cancelled(status, .true., e)
    call MPI_Test_cancelled(status, flag, e)
    CHECK(flag .eqv. .true.)
  end subroutine

  subroutine long_arrays_of_handles()
    integer, parameter :: n = 100
    HANDLE(MPI_Request) :: requests(2 * n)
    integer, volatile :: sent(n), got(n)
    integer :: i
    do i = 1, n
      sent(i) = i
      call MPI_Recv_init(got(i), 1, MPI_INTEGER, left, i, WORLD, requests(i), e)
      call MPI_Send_init(sent(i), 1, MPI_INTEGER, right, i, WORLD, requests(n + i), e)
    end do
    call MPI_Startall(2 * n, requests, e)
    call MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE, e)
    call MPI_F_sync_reg(got)
    CHECK(all(got == sent) .and. FIELD_AT(MPI_STATUSES_IGNORE, 1, MPI_TAG) == 0)
    do i = 1, 2 * n
      call MPI_Request_free(requests(i), e)
    end do
    CHECK(all(requests == MPI_REQUEST_NULL))
  end subroutine

  subroutine addresses_and_datatypes()
    integer, volatile :: whole
    double precision, volatile :: fraction
    integer(MPI_ADDRESS_KIND) :: places(2), told(2), lower, extent
    integer(MPI_COUNT_KIND) :: bytes
    HANDLE(MPI_Datatype) :: both, huge_type, types(2)
    integer :: integers(3)

    whole = rank + 5
    fraction = rank + 0.5d0
    call MPI_Get_address(whole, places(1), e)
    call MPI_Get_address(fraction, places(2), e)
    CHECK(MPI_Aint_add(places(1), MPI_Aint_diff(places(2), places(1))) == places(2))
    call MPI_Type_create_struct(2, [1, 1], places, [MPI_INTEGER, MPI_DOUBLE_PRECISION], both, e)
    call MPI_Type_commit(both, e)
    call MPI_Bcast(MPI_BOTTOM, 1, both, 0, WORLD, e)
    CHECK(whole == 5 .and. fraction == 0.5d0)
    call MPI_Type_get_contents(both, 3, 2, 2, integers, told, types, e)
    CHECK(all(told == places) .and. types(1) == MPI_INTEGER .and. types(2) == MPI_DOUBLE_PRECISION)
    call MPI_Type_free(both, e)
    CHECK(both == MPI_DATATYPE_NULL)

    call MPI_Type_contiguous(2**30, MPI_REAL8, huge_type, e)
    call MPI_Type_get_extent(huge_type, lower, extent, e)
    call MPI_Type_size_x(huge_type, bytes, e)
    CHECK(lower == 0 .and. extent == 2_8**33 .and. bytes == extent)
    call MPI_Type_free(huge_type, e)
  end subroutine

  subroutine in_place()
    integer :: values(ranks), ones(ranks), places(ranks), total, i
    HANDLE(MPI_Datatype) :: types(ranks), unused(1)
    total = 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, WORLD, e)
    CHECK(total == ranks)
    values = [(10 * rank + i, i = 0, ranks - 1)]
    ones = 1
    places = [(4 * i, i = 0, ranks - 1)]
    types = MPI_INTEGER
    call MPI_Alltoallw(MPI_IN_PLACE, ones, places, unused, values, ones, places, types, WORLD, e)
    CHECK(all(values == [(10 * i + rank, i = 0, ranks - 1)]))
  end subroutine

  subroutine logicals_and_ranges()
    HANDLE(MPI_Comm) :: grid, line
    HANDLE(MPI_Group) :: everyone, some
    logical :: periods(2)
    integer :: dims(2), coords(2), n
    call MPI_Cart_create(WORLD, 2, [ranks, 1], [.true., .false.], .false., grid, e)
    call MPI_Cart_get(grid, 2, dims, periods, coords, e)
    CHECK(all(periods .eqv. [.true., .false.]) .and. all(coords == [rank, 0]))
    call MPI_Cart_sub(grid, [.false., .true.], line, e)
    call MPI_Comm_size(line, n, e)
    CHECK(n == 1)
    call MPI_Comm_free(line, e)
    call MPI_Comm_free(grid, e)
    CHECK(grid == MPI_COMM_NULL)

    call MPI_Comm_group(WORLD, everyone, e)
    call MPI_Group_range_incl(everyone, 1, reshape([0, ranks - 1, 2], [3, 1]), some, e)
    call MPI_Group_size(some, n, e)
    CHECK(n == (ranks + 1) / 2)
    call MPI_Group_free(some, e)
    call MPI_Group_free(everyone, e)
  end subroutine

  subroutine strings()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(8) :: value, guarded(2)
    HANDLE(MPI_Info) :: info
    integer :: n

    call MPI_Comm_set_name(WORLD, ' my world   ', e)
    name = repeat('?', len(name))
    call MPI_Comm_get_name(WORLD, name, n, e)
    CHECK(name == ' my world' .and. n == 9)
    guarded = '?'
    call MPI_Comm_get_name(WORLD, guarded(1), n, e)
    CHECK(guarded(1) == ' my worl' .and. guarded(2) == '?')
    call MPI_Comm_set_name(WORLD, repeat('x', len(name)), e)
    call MPI_Comm_get_name(WORLD, name, n, e)
    CHECK(name == repeat('x', len(name)) .and. n == len(name))
    call MPI_Comm_set_name(WORLD, '', e)
    call MPI_Comm_get_name(WORLD, name, n, e)
    CHECK(name == '' .and. n == 0)

    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', '  a b c  ', e)
    call MPI_Info_get_nthkey(info, 0, value, e)
    CHECK(value == 'key')
    call MPI_Info_get(info, 'key', 3, value, flag, e)
    CHECK(flag .and. value == 'a b')
    call MPI_Info_get(info, 'other', 8, value, flag, e)
    CHECK(.not. flag .and. value == 'a b')
    n = 0
    call MPI_Info_get_string(info, 'key', n, value, flag, e)
    CHECK(flag .and. n == 5 .and. value == 'a b')
    call MPI_Info_get_string(info, ' key', n, value, flag, e)
    CHECK(n == 5 .and. value == 'a b c')
    n = 1
    call MPI_Info_get_string(info, 'key', n, value, flag, e)
    CHECK(n == 5 .and. value == 'a')
    call MPI_Info_free(info, e)
    call MPI_Info_create_env(info, e)
    CHECK(info /= MPI_INFO_NULL)
    call MPI_Info_free(info, e)
  end subroutine

  subroutine memory()
    type(c_ptr) :: block
    integer, pointer :: room(:)
    integer :: bytes, got
#ifdef WITH_F08
    type(c_ptr) :: detached
#else
    integer :: detached(2)
    detached = 7
#endif
    call MPI_Alloc_mem(4000_MPI_ADDRESS_KIND, MPI_INFO_NULL, block, e)
    call c_f_pointer(block, room, [1000])
    call MPI_Buffer_attach(room, 4000, e)
    call MPI_Bsend(rank, 1, MPI_INTEGER, right, 0, WORLD, e)
    call MPI_Recv(got, 1, MPI_INTEGER, left, 0, WORLD, MPI_STATUS_IGNORE, e)
    call MPI_Buffer_detach(detached, bytes, e)
    CHECK(got == left .and. bytes == 4000)
#ifdef WITH_F08
    CHECK(c_associated(detached, block))
#else
    CHECK(all(detached == 7))
#endif
    call MPI_Free_mem(room, e)

    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0, e)
    call MPI_Bsend(rank, 1, MPI_INTEGER, right, 0, WORLD, e)
    call MPI_Recv(got, 1, MPI_INTEGER, left, 0, WORLD, MPI_STATUS_IGNORE, e)
    call MPI_Buffer_detach(detached, bytes, e)
  end subroutine

  subroutine sized_types()
    HANDLE(MPI_Datatype) :: sized
    integer :: bytes
#define SUMS(declared, datatype) block; declared :: x(2); x = [1, 3]; call MPI_Allreduce(MPI_IN_PLACE, x, 2, datatype, MPI_SUM, WORLD, e); CHECK(all(x == [1, 3] * ranks)); end block
    SUMS(integer(1), MPI_INTEGER1)
    SUMS(integer(2), MPI_INTEGER2)
    SUMS(integer(4), MPI_INTEGER4)
    SUMS(integer(8), MPI_INTEGER8)
    SUMS(integer(16), MPI_INTEGER16)
    SUMS(integer(MPI_ADDRESS_KIND), MPI_AINT)
    SUMS(real(16), MPI_REAL16)
    SUMS(complex(16), MPI_COMPLEX32)
    call MPI_Type_create_f90_real(6, MPI_UNDEFINED, sized, e)
    SUMS(real(selected_real_kind(6)), sized)
    call MPI_Type_create_f90_real(17, MPI_UNDEFINED, sized, e)
    SUMS(real(selected_real_kind(17)), sized)
    call MPI_Type_create_f90_real(30, MPI_UNDEFINED, sized, e)
    SUMS(real(selected_real_kind(30)), sized)
    call MPI_Type_create_f90_complex(MPI_UNDEFINED, 100, sized, e)
    SUMS(complex(selected_real_kind(r=100)), sized)
    call MPI_Type_create_f90_integer(12, sized, e)
    SUMS(integer(selected_int_kind(12)), sized)
    bytes = 16
#ifndef WITH_MPIF
    call MPI_Sizeof([(1d0, 0d0)], bytes, e)
#endif
    call MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, bytes, sized, e)
    SUMS(complex(8), sized)
  end subroutine

  subroutine errors()
    character(MPI_MAX_ERROR_STRING) :: text
    HANDLE(MPI_Datatype) :: types(ranks)
    HANDLE(MPI_Request) :: requests(1)
    STATUSES(statuses, 1)
    integer, volatile :: short
    integer :: code, class, n, zeros(ranks)
    call MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN, e)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN, e)
    call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, WORLD, code)
    call MPI_Error_class(code, class, e)
    call MPI_Error_string(code, text, n, e)
    CHECK(class == MPI_ERR_RANK .and. n == len_trim(text) .and. index(text, 'MPI_Send') > 0)
    zeros = 0
    types = MPI_INTEGER
    call MPI_Alltoallw(n, zeros, zeros, types, class, zeros, zeros, types, MPI_COMM_NULL, code)
    call MPI_Error_class(code, class, e)
    CHECK(class == MPI_ERR_COMM)

    call MPI_Irecv(short, 1, MPI_INTEGER, left, 0, WORLD, requests(1), e)
    call MPI_Send([1, 2], 2, MPI_INTEGER, right, 0, WORLD, e)
    code = MPI_SUCCESS
    do while (code == MPI_SUCCESS)
      call MPI_Testall(1, requests, flag, statuses, code)
    end do
    call MPI_Error_class(FIELD_AT(statuses, 1, MPI_ERROR), class, e)
    CHECK(flag .and. class == MPI_ERR_TRUNCATE .and. requests(1) == MPI_REQUEST_NULL)
  end subroutine

end program
