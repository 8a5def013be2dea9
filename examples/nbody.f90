! Gravity between all pairs of bodies. Each rank's block of bodies travels once round a ring of
! ranks, while the forces from the block in hand are summed.
!
!   secmpifort -O2 nbody.f90 -o nbody && mpirun -np 4 ./nbody
program nbody
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  implicit none

  integer, parameter :: bodies = 400 ! per rank
  real(real64), parameter :: pi = acos(-1.0_real64)
  real(real64) :: mine(2, bodies), force(2, bodies), angle, error
  real(real64), asynchronous :: in_hand(2, bodies), arriving(2, bodies)
  type(MPI_Request) :: requests(2)
  integer :: rank, ranks, total, i, hop

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  total = bodies * ranks

  ! Equal bodies evenly spaced on a circle are all pulled inwards by a force that is known.
  do i = 1, bodies
    angle = 2 * pi * (rank * bodies + i) / total
    mine(:, i) = [cos(angle), sin(angle)]
  end do

  force = 0
  in_hand = mine
  do hop = 1, ranks
    call MPI_Irecv(arriving, size(arriving), MPI_DOUBLE_PRECISION, modulo(rank - 1, ranks), 0, &
                   MPI_COMM_WORLD, requests(1))
    call MPI_Isend(in_hand, size(in_hand), MPI_DOUBLE_PRECISION, modulo(rank + 1, ranks), 0, &
                   MPI_COMM_WORLD, requests(2))
    call attract(in_hand)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    in_hand = arriving
  end do

  error = norm2(force / sum([(1 / (4 * sin(pi * i / total)), i=1, total - 1)]) + mine)
  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(i0, a, es8.1)', total, ' bodies: error', error
  call MPI_Finalize()
  if (.not. error < 1e-6_real64) error stop 'the forces are wrong'

contains

  subroutine attract(others)
    real(real64), intent(in) :: others(:, :)
    real(real64) :: apart(2)
    integer :: a, b

    do a = 1, bodies
      do b = 1, bodies
        apart = others(:, b) - mine(:, a)
        if (norm2(apart) > 0) force(:, a) = force(:, a) + apart / norm2(apart)**3
      end do
    end do
  end subroutine attract

end program nbody
