! Fortran, through the module mpi or, with -DF08, mpi_f08.
#ifdef F08
#define MODULE mpi_f08
#define HANDLE(kind) type(kind)
#else
#define MODULE mpi
#define HANDLE(kind) integer
#endif

module cleanup
  use MODULE
  implicit none
  HANDLE(MPI_Comm) :: kept
contains
  subroutine at_finalize(comm, key, attribute, state, error)
    HANDLE(MPI_Comm) :: comm
    integer :: key, error
    integer(MPI_ADDRESS_KIND) :: attribute, state
    != *: comm_free
    call MPI_Comm_free(kept, error)
  end subroutine
end module

program ring
  use cleanup
  implicit none
  integer :: rank, key, error
  integer, allocatable, asynchronous :: slots(:)
  integer, asynchronous :: gift
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 16, second = 1, nothing = 0
  HANDLE(MPI_Win) :: win
  HANDLE(MPI_Request) :: requests(2)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  != *: malloc addr=$slots size=16
  allocate (slots(4))
  != *: win_create addr=$slots size=16 unit=4
  call MPI_Win_create(slots, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
  gift = 42
  call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, win, error)
  != *: put disp=1 type=integer value=42
  call MPI_Put(gift, 1, MPI_INTEGER, 1 - rank, second, 1, MPI_INTEGER, win, error)
  call MPI_Win_unlock(1 - rank, win, error)
  call MPI_Win_free(win, error)
  if (slots(2) /= 42) stop 1
  != *: allreduce recv_addr=$slots !addr
  call MPI_Allreduce(MPI_IN_PLACE, slots, 4, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, error)
  != *: isend request=$first
  call MPI_Isend(gift, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, requests(1), error)
  != *: isend request=$second
  call MPI_Isend(gift, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, requests(2), error)
  != *: waitall requests=$first,$second
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  != *: free addr=$slots
  deallocate (slots)
  call MPI_Comm_dup(MPI_COMM_WORLD, kept, error)
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, key, nothing, error)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, nothing, error)
  call MPI_Finalize(error)
end program
