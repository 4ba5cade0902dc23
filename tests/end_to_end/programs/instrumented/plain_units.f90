! Fortran's own input and output. It is used as the programs of scenarios.h are.
program plain_units
  use mpi
  implicit none
  character(32) :: scenario
  integer :: rank, error, unit, turn, value
  logical :: bad

  call get_command_argument(1, scenario)
  bad = command_argument_count() > 1
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    open(newunit=unit, file='data', status='replace', access='stream')
    if (scenario == 'records') write(unit) 1, 2, 3, 4
    close(unit)
  end if
  call MPI_Barrier(MPI_COMM_WORLD, error)

  select case (scenario)
  case ('records')
    open(newunit=unit, file='data', access='direct', recl=4)
    read(unit, rec=merge(2 - rank, 1 + rank, bad)) value  ! <- records
    write(unit, rec=1 + rank) value
    close(unit)
  case ('turns')
    do turn = 0, 1
      if (turn == rank) then
        open(newunit=unit, file='data', position='append')
        write(unit, *) rank
        close(unit)  ! <- turns
      end if
      if (.not. bad) call MPI_Barrier(MPI_COMM_WORLD, error)
    end do
  case ('unflushed')
    open(newunit=unit, file='data')
    if (rank == 0) write(unit, *) 7
    if (.not. bad) flush(unit)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (rank == 1) read(unit, *, iostat=error) value  ! <- unflushed
    close(unit)
  end select
  call MPI_Finalize(error)
end program
