! Operations, error handlers and attributes, within Fortran and across to C (callbacks_c.c).
#include "interface.inc"
module callbacks
  use, intrinsic :: iso_c_binding
  USE_MPI
  implicit none
  INCLUDE_MPI
  integer(MPI_ADDRESS_KIND), parameter :: big = 2_8**40
  integer(MPI_ADDRESS_KIND) :: deleted = 0
  integer :: heard = 0

contains

  ! Appends one decimal digit to another, which does not commute.
  subroutine append(left, right, n, datatype)
    integer :: n
    HANDLE(MPI_Datatype) :: datatype
#ifdef WITH_F08
    type(c_ptr), value :: left, right
    integer, pointer :: a(:), b(:)
    call c_f_pointer(left, a, [n])
    call c_f_pointer(right, b, [n])
    b = 10 * a + b
#else
    integer :: left(n), right(n)
    right = 10 * left + right
#endif
    CHECK(datatype == MPI_INTEGER)
  end subroutine

  subroutine hear(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code, e
    CHECK(comm == WORLD)
    call MPI_Error_class(code, heard, e)
  end subroutine

  subroutine add_state(comm, keyval, state, old, new, keep, e)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, e
    integer(MPI_ADDRESS_KIND) :: state, old, new
    logical :: keep
    CHECK(comm == WORLD .and. keyval /= MPI_KEYVAL_INVALID)
    new = old + state
    keep = .true.
    e = merge(MPI_ERR_OTHER, MPI_SUCCESS, old == 0)
  end subroutine

  subroutine note_deletion(comm, keyval, value, state, e)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, e
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted = value - state
    e = MPI_SUCCESS
  end subroutine

  subroutine old_negate(comm, keyval, state, old, new, keep, e)
    integer :: comm, keyval, state, old, new, e
    logical :: keep
    new = state - old
    keep = .true.
    e = MPI_SUCCESS
  end subroutine

end module

program main
  use callbacks
  implicit none
  integer :: rank, e
  logical :: found
  integer(MPI_ADDRESS_KIND) :: value
  HANDLE(MPI_Comm) :: copy

  call MPI_Init(e)
  call MPI_Comm_rank(WORLD, rank, e)
  call operation()
  call handler()
  call attributes()
  call predefined()
  call across_languages()
#ifndef WITH_F08
  call old_attributes()
#endif
  call MPI_Finalize(e)

contains

  subroutine operation()
    HANDLE(MPI_Op) :: op
    integer :: digits(2)
    logical :: commutes
    call MPI_Op_create(append, .false., op, e)
    call MPI_Op_commutative(op, commutes, e)
    call MPI_Allreduce([1, 5] + rank, digits, 2, MPI_INTEGER, op, WORLD, e)
    CHECK(all(digits == [12, 56]) .and. .not. commutes)
    call MPI_Op_free(op, e)
  end subroutine

  subroutine handler()
    HANDLE(MPI_Errhandler) :: mine
    call MPI_Comm_create_errhandler(hear, mine, e)
    call MPI_Comm_set_errhandler(WORLD, mine, e)
    call MPI_Errhandler_free(mine, e)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, -5, WORLD, e)
    CHECK(heard == MPI_ERR_TAG .and. e /= MPI_SUCCESS)
  end subroutine

  subroutine attributes()
    integer :: key
    call MPI_Comm_create_keyval(add_state, note_deletion, key, big, e)
    call MPI_Comm_set_attr(WORLD, key, big + 1, e)
    call MPI_Comm_dup(WORLD, copy, e)
    call MPI_Comm_get_attr(copy, key, value, found, e)
    CHECK(found .and. value == 2 * big + 1)
    call MPI_Comm_free(copy, e)
    CHECK(deleted == big + 1)
    call MPI_Comm_set_attr(WORLD, key, 0 * big, e)
    call MPI_Comm_dup(WORLD, copy, e)
    CHECK(heard == MPI_ERR_OTHER .and. copy == MPI_COMM_NULL)
    call MPI_Comm_delete_attr(WORLD, key, e)
    call MPI_Comm_free_keyval(key, e)
  end subroutine

  subroutine predefined()
    integer :: kept, dropped
    HANDLE(MPI_Datatype) :: twin
    call MPI_Comm_get_attr(WORLD, MPI_TAG_UB, value, found, e)
    CHECK(found .and. value >= 32767 .and. value <= huge(1))
    call MPI_Comm_get_attr(WORLD, MPI_IO, value, found, e)
    CHECK(found .and. value == MPI_ANY_SOURCE)

    call MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, kept, big, e)
    call MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, dropped, big, e)
    call MPI_Type_set_attr(MPI_REAL, kept, -big, e)
    call MPI_Type_set_attr(MPI_REAL, dropped, big, e)
    call MPI_Type_dup(MPI_REAL, twin, e)
    call MPI_Type_get_attr(twin, kept, value, found, e)
    CHECK(found .and. value == -big)
    call MPI_Type_get_attr(twin, dropped, value, found, e)
    CHECK(.not. found)
    call MPI_Type_free(twin, e)
  end subroutine

  subroutine across_languages()
    integer :: key, c_key
    integer(MPI_ADDRESS_KIND) :: address
    integer(MPI_ADDRESS_KIND), external :: c_read_wide
    logical, external :: c_knows_ignore
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, big, e)
    call c_make_keyval(c_key)
    call MPI_Comm_set_attr(WORLD, key, big, e)
    call MPI_Comm_set_attr(WORLD, c_key, big + 2, e)
    call MPI_Comm_dup(WORLD, copy, e)
    CHECK(c_read_wide(copy, key) == big)
    CHECK(c_read_wide(copy, c_key) == big + 2)
    call MPI_Comm_get_attr(copy, c_key, value, found, e)
    CHECK(value == big + 2)
    call MPI_Comm_free(copy, e)
    call MPI_Comm_delete_attr(WORLD, c_key, e)

    call c_store(WORLD, key, big + 3, address)
    call MPI_Comm_dup(WORLD, copy, e)
    call MPI_Comm_get_attr(copy, key, value, found, e)
    CHECK(value == address)
    CHECK(c_read_wide(copy, key) == big + 3)
    call MPI_Comm_free(copy, e)
    CHECK(c_knows_ignore(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE))
  end subroutine

#ifndef WITH_F08
  subroutine old_attributes()
    integer :: key, kept, narrow(2)
    integer, external :: c_read_narrow
    narrow = 7
    call MPI_Attr_get(WORLD, MPI_IO, narrow(1), found, e)
    CHECK(found .and. all(narrow == [MPI_ANY_SOURCE, 7]))
    call MPI_Keyval_create(old_negate, MPI_NULL_DELETE_FN, key, 1, e)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, kept, 1, e)
    call MPI_Attr_put(WORLD, key, 10, e)
    call MPI_Attr_put(WORLD, kept, -4, e)
    call MPI_Comm_dup(WORLD, copy, e)
    call MPI_Comm_get_attr(copy, key, value, found, e)
    CHECK(value == -9)
    CHECK(c_read_narrow(copy, key) == -9)
    call MPI_Comm_get_attr(copy, kept, value, found, e)
    CHECK(value == -4)
    call MPI_Comm_free(copy, e)
  end subroutine
#endif

end program
