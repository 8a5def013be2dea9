! Rank 0 broadcasts its first argument, reversed. F08 chooses the module, and BCAST names the call.
program sample
#ifdef F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  character(len=64) :: argument, text
  integer :: error, rank, i, length

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, argument, length)
  text = ''
  do i = 1, merge(length, 0, rank == 0)
    text(i:i) = argument(length + 1 - i:length + 1 - i)
  end do
  call BCAST(text, len(text), MPI_CHARACTER, 0, MPI_COMM_WORLD, error)
  if (rank == 1) print '(2a)', 'received ', text(:8)
  call MPI_Finalize(error)
end program
