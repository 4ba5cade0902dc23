! Tells rmacheck what it cannot see. Without the recorder, these subroutines do nothing.
! Compile this file with your program. rmacheck.h describes each; memory is given as c_loc(x).
module rmacheck
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: rmacheck_pool_alloc, rmacheck_pool_free, rmacheck_pool_free_at
  public :: rmacheck_happens_before, rmacheck_happens_after
  public :: rmacheck_intend_races, rmacheck_check_races
  public :: rmacheck_expect_errors, rmacheck_check_errors

  abstract interface
    subroutine recorder_interface(what, first, second) bind(c)
      import :: c_int, c_int64_t
      integer(c_int), value :: what
      integer(c_int64_t), value :: first, second
    end subroutine
  end interface

  interface
    type(c_funptr) function dlsym(scope, name) bind(c)
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: scope
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

  type(c_funptr), volatile :: symbol = c_null_funptr
  logical, volatile :: searched = .false.

contains

  subroutine tell(what, first, second)
    integer, intent(in) :: what
    integer(c_int64_t), intent(in) :: first, second
    procedure(recorder_interface), pointer :: recorder
    if (.not. searched) then
      symbol = dlsym(c_null_ptr, "rmacheck_declare" // c_null_char)
      searched = .true.
    end if
    if (.not. c_associated(symbol)) return
    call c_f_procpointer(symbol, recorder)
    call recorder(int(what, c_int), first, second)
  end subroutine

  integer(c_int64_t) function address_of(memory)
    type(c_ptr), intent(in) :: memory
    address_of = int(transfer(memory, 0_c_intptr_t), c_int64_t)
  end function

  subroutine rmacheck_pool_alloc(block, bytes)
    type(c_ptr), intent(in) :: block
    integer(c_size_t), intent(in) :: bytes
    call tell(0, address_of(block), int(bytes, c_int64_t))
  end subroutine

  subroutine rmacheck_pool_free(block)
    type(c_ptr), intent(in) :: block
    call tell(1, address_of(block), 0_c_int64_t)
  end subroutine

  subroutine rmacheck_pool_free_at(rank, address)
    integer, intent(in) :: rank
    integer(c_int64_t), intent(in) :: address
    call tell(2, address, int(rank, c_int64_t))
  end subroutine

  subroutine rmacheck_happens_before(id)
    integer(c_int64_t), intent(in) :: id
    call tell(3, id, 0_c_int64_t)
  end subroutine

  subroutine rmacheck_happens_after(id)
    integer(c_int64_t), intent(in) :: id
    call tell(4, id, 0_c_int64_t)
  end subroutine

  subroutine rmacheck_intend_races(memory, bytes)
    type(c_ptr), intent(in) :: memory
    integer(c_size_t), intent(in) :: bytes
    call tell(5, address_of(memory), int(bytes, c_int64_t))
  end subroutine

  subroutine rmacheck_check_races(memory, bytes)
    type(c_ptr), intent(in) :: memory
    integer(c_size_t), intent(in) :: bytes
    call tell(6, address_of(memory), int(bytes, c_int64_t))
  end subroutine

  subroutine rmacheck_expect_errors()
    call tell(7, 0_c_int64_t, 0_c_int64_t)
  end subroutine

  subroutine rmacheck_check_errors()
    call tell(8, 0_c_int64_t, 0_c_int64_t)
  end subroutine

end module
