! A row of a matrix is not contiguous, so the compiler passes MPI_Get a copy of it.
program temporary
  implicit none
  include 'mpif.h'
  integer :: win, error, n
  integer(kind=MPI_ADDRESS_KIND) :: bytes = 32, zero = 0
  double precision :: exposed(4)
  double precision, allocatable :: matrix(:, :)
  call MPI_Init(error)
  n = 4 + command_argument_count()
  allocate(matrix(n, n))
  matrix = 0
  exposed = 1
  call MPI_Win_create(exposed, bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
  call MPI_Win_fence(0, win, error)
  call MPI_Get(matrix(1, :), 4, MPI_DOUBLE_PRECISION, 0, zero, 4, MPI_DOUBLE_PRECISION, win, error)
  call MPI_Win_fence(0, win, error)
  call MPI_Win_free(win, error)
  call MPI_Finalize(error)
end program temporary
