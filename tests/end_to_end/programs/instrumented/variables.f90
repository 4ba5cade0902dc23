! Buffers against their variables. It is used as the programs of scenarios.h are.
program variables
  use mpi
  implicit none
  character(32) :: scenario
  integer :: error, counts(4), extra
  real(8) :: field(4)
  complex(8) :: wave(2)
  logical :: flag

  call get_command_argument(1, scenario)
  extra = command_argument_count() - 1
  call MPI_Init(error)
  counts = 0
  field = 0
  wave = 0
  flag = .true.
  call MPI_Bcast(wave, 2, MPI_DOUBLE_COMPLEX, 0, MPI_COMM_WORLD, error)
  call MPI_Bcast(flag, 1, MPI_LOGICAL, 0, MPI_COMM_WORLD, error)
  if (scenario == 'too_many') then
    call MPI_Bcast(counts, 4 + extra, MPI_INTEGER, 0, MPI_COMM_SELF, error)  ! <- too_many
  else
    extra = merge(MPI_REAL, MPI_DOUBLE_PRECISION, extra > 0)
    call MPI_Bcast(field, 4, extra, 0, MPI_COMM_WORLD, error)  ! <- precision
  end if
  call MPI_Finalize(error)
end program
