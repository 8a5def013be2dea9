! Every kind of argument that the Fortran entries translate, on two ranks, in one of the bindings.
#if defined(BINDING_f08)
#define HANDLE(kind) type(kind)
#define VALUE_OF(handle) handle%MPI_VAL
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, n) type(MPI_Status) :: name(n)
#define FIELD(status, field) status%field
#define FIELD_AT(statuses, i, field) statuses(i)%field
#define ADDRESS type(c_ptr)
#else
#define HANDLE(kind) integer
#define VALUE_OF(handle) handle
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, n) integer :: name(MPI_STATUS_SIZE, n)
#define FIELD(status, field) status(field)
#define FIELD_AT(statuses, i, field) statuses(field, i)
#define ADDRESS integer(MPI_ADDRESS_KIND)
#endif
#ifdef MPIX_NAMES
#define ALLGATHER_INIT MPIX_Allgather_init
#else
#define ALLGATHER_INIT MPI_Allgather_init
#endif
#define CHECK(condition) call check(condition, __LINE__)

module cases
  use, intrinsic :: iso_c_binding
#if defined(BINDING_f08)
  use mpi_f08
#ifdef MPIX_NAMES
  use mpi_f08_ext
#endif
#elif defined(BINDING_module)
  use mpi
#endif
  implicit none
#if defined(BINDING_mpif)
  include 'mpif.h'
  character(*), parameter :: binding = 'mpif.h'
#elif defined(BINDING_module)
  character(*), parameter :: binding = 'mpi'
#else
  character(*), parameter :: binding = 'mpi_f08'
#endif
  integer, parameter :: n = 64
  integer :: rank, peer, e
  integer(MPI_ADDRESS_KIND) :: deleted_value = 0, deleted_state = 0
  integer :: handled_window = 0, handled_error = 0

  interface
    subroutine marker_fill(buffer, bytes, label) bind(c)
      import
      integer(c_int) :: buffer(*)
      integer(c_size_t), value :: bytes
      character(kind=c_char) :: label(*)
    end subroutine
    subroutine marker_check(buffer, bytes, label) bind(c)
      import
      integer(c_int) :: buffer(*)
      integer(c_size_t), value :: bytes
      character(kind=c_char) :: label(*)
    end subroutine
    subroutine c_wait(request, status) bind(c)
      import
      integer(c_int) :: request, status(*)
    end subroutine
    integer(c_int) function c_isend(number, dest, tag, comm) bind(c)
      import
      integer(c_int) :: number
      integer(c_int), value :: dest, tag, comm
    end function
    integer(c_int) function c_mrecv(message) bind(c)
      import
      integer(c_int), value :: message
    end function
    subroutine c_put(number, target, win) bind(c)
      import
      integer(c_int) :: number
      integer(c_int), value :: target, win
    end subroutine
  end interface

contains

  subroutine check(holds, line)
    logical, intent(in) :: holds
    integer, intent(in) :: line
    if (holds) return
    print '(a, i0, a, i0)', 'FAILED in ' // binding // ' at line ', line, ' on rank ', rank
    error stop 1
  end subroutine

  subroutine mark(buffer, rows)
    integer :: buffer(:)
    character(*), intent(in) :: rows
    call marker_fill(buffer, 4_c_size_t * size(buffer), rows // ' ' // binding // c_null_char)
  end subroutine

  subroutine expect(buffer, rows)
    integer :: buffer(:)
    character(*), intent(in) :: rows
    call marker_check(buffer, 4_c_size_t * size(buffer), rows // ' ' // binding // c_null_char)
    buffer = 0
  end subroutine

  subroutine statuses_and_probes()
    integer :: out(n), in(n), count
    logical :: found
    STATUS(status)
    HANDLE(MPI_Message) :: message
    call mark(out, 'Send,Recv')
    call MPI_Send(out, n, MPI_INTEGER, peer, 7, MPI_COMM_WORLD, e)
    call MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status, e)
    CHECK(FIELD(status, MPI_TAG) == 7)
    call MPI_Iprobe(peer, 8, MPI_COMM_WORLD, found, MPI_STATUS_IGNORE, e)
    CHECK(.not. found)
    call MPI_Iprobe(peer, 7, MPI_COMM_WORLD, found, MPI_STATUS_IGNORE, e)
    CHECK(found .eqv. .true.)
    call MPI_Recv(in, n, MPI_INTEGER, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    CHECK(count == n .and. FIELD(status, MPI_SOURCE) == peer)
    call expect(in, 'Send,Recv')

    call mark(out, 'Sendrecv')
    call MPI_Sendrecv(out, n, MPI_INTEGER, peer, 1, in, n, MPI_INTEGER, peer, 1, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE, e)
    call expect(in, 'Sendrecv')

    call mark(out, 'Mrecv')
    call MPI_Send(out, n, MPI_INTEGER, peer, 2, MPI_COMM_WORLD, e)
    call MPI_Mprobe(peer, 2, MPI_COMM_WORLD, message, status, e)
    call MPI_Mrecv(in, n, MPI_INTEGER, message, status, e)
    CHECK(message == MPI_MESSAGE_NULL)
    call expect(in, 'Mrecv')
    call MPI_Mprobe(MPI_PROC_NULL, 2, MPI_COMM_WORLD, message, status, e)
    CHECK(message == MPI_MESSAGE_NO_PROC)
  end subroutine

  ! More requests than the entries keep on their stack.
  subroutine arrays_of_requests()
    integer, parameter :: many = 40
    integer, asynchronous :: in(many), out(n)
    integer :: i, index, done, indices(many)
    logical :: flag
    HANDLE(MPI_Request) :: requests(many), persistent(2)
    STATUSES(statuses, many)
    do i = 1, many
      call MPI_Irecv(in(i), 1, MPI_INTEGER, peer, i, MPI_COMM_WORLD, requests(i), e)
    end do
    call MPI_Testany(many, requests, index, flag, MPI_STATUS_IGNORE, e)
    CHECK(.not. flag .and. index == MPI_UNDEFINED)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_Send([1], 1, MPI_INTEGER, peer, 1, MPI_COMM_WORLD, e)
    call MPI_Waitany(many, requests, index, MPI_STATUS_IGNORE, e)
    CHECK(index == 1 .and. requests(1) == MPI_REQUEST_NULL .and. requests(2) /= MPI_REQUEST_NULL)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_Send([many], 1, MPI_INTEGER, peer, many, MPI_COMM_WORLD, e)
    call MPI_Waitsome(many, requests, done, indices, statuses, e)
    CHECK(done == 1 .and. indices(1) == many .and. FIELD_AT(statuses, 1, MPI_TAG) == many)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    do i = 2, many - 1
      call MPI_Send([i], 1, MPI_INTEGER, peer, i, MPI_COMM_WORLD, e)
    end do
    call MPI_Waitall(many, requests, statuses, e)
    do i = 2, many - 1
      CHECK(in(i) == i .and. FIELD_AT(statuses, i, MPI_TAG) == i .and. requests(i) == MPI_REQUEST_NULL)
    end do
    call MPI_Waitsome(many, requests, done, indices, MPI_STATUSES_IGNORE, e)
    CHECK(done == MPI_UNDEFINED)

    call mark(out, 'Send_init,Recv_init')
    call MPI_Send_init(out, many, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, persistent(1), e)
    call MPI_Recv_init(in, many, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, persistent(2), e)
    do i = 1, 2
      call MPI_Startall(2, persistent, e)
      call MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE, e)
      call expect(in, 'Send_init,Recv_init')
    end do
    do i = 1, 2
      call MPI_Request_free(persistent(i), e)
      CHECK(persistent(i) == MPI_REQUEST_NULL)
    end do
  end subroutine

  subroutine bottom_and_buffers()
    integer, volatile :: data(n)
    integer, target :: room(1000)
    integer :: in(n), bytes
    integer(MPI_ADDRESS_KIND) :: address(1)
    HANDLE(MPI_Datatype) :: absolute
    ADDRESS, volatile :: attached, detached
    call mark(data, 'Bsend bottom')
    call MPI_Get_address(data, address(1), e)
    call MPI_Type_create_hindexed(1, [n], address, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Buffer_attach(room, 4000, e)
    call MPI_Bsend(MPI_BOTTOM, 1, absolute, peer, 0, MPI_COMM_WORLD, e)
    call MPI_Type_free(absolute, e)
    CHECK(absolute == MPI_DATATYPE_NULL)
    call MPI_Recv(in, n, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    call expect(in, 'Bsend bottom')
#ifdef BINDING_f08
    call MPI_Buffer_detach(detached, bytes)
    attached = c_loc(room)
    CHECK(c_associated(detached, attached))
#else
    call MPI_Buffer_detach(room, bytes, e)
#endif
    CHECK(bytes == 4000)
  end subroutine

  subroutine add_scaled(in, inout, length, datatype)
#ifdef BINDING_f08
    type(c_ptr), value :: in, inout
    integer, pointer :: a, b
#else
    integer :: in, inout
#endif
    integer :: length
    HANDLE(MPI_Datatype) :: datatype
    CHECK(length == 1 .and. datatype == MPI_INTEGER)
#ifdef BINDING_f08
    call c_f_pointer(in, a)
    call c_f_pointer(inout, b)
    b = 10 * a + b
#else
    inout = 10 * in + inout
#endif
  end subroutine

  subroutine collectives()
    integer, asynchronous :: out(2 * n), in(2 * n)
    integer :: total(1), counts(2), offsets(2)
    double precision :: pair(2)
    logical :: truth(1)
    HANDLE(MPI_Datatype) :: types(2)
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Request) :: request
    in = 0
    if (rank == 1) call mark(in, 'Bcast')
    call MPI_Bcast(in, 2 * n, MPI_INTEGER, 1, MPI_COMM_WORLD, e)
    call expect(in, 'Bcast')
    call mark(in, 'Allreduce')
    call MPI_Allreduce(MPI_IN_PLACE, in, 2 * n, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, e)
    call expect(in, 'Allreduce')

    pair = [dble(5 - rank), dble(rank)]
    call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD, e)
    CHECK(all(nint(pair) == [4, 1]))
    call MPI_Allreduce([rank == 1], truth, 1, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD, e)
    CHECK(truth(1))
    call MPI_Op_create(add_scaled, .false., op, e)
    call MPI_Allreduce([rank + 1], total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call MPI_Op_free(op, e)
    CHECK(total(1) == 12 .and. op == MPI_OP_NULL)

    types = MPI_INTEGER
    counts = n
    offsets = [0, 4 * n]
    call mark(out, 'Ialltoallw')
    call MPI_Ialltoallw(out, counts, offsets, types, in, counts, offsets, types, MPI_COMM_WORLD, &
                        request, e)
    call MPI_Wait(request, MPI_STATUS_IGNORE, e)
    call expect(in, 'Ialltoallw')
    call mark(in, 'Alltoallw')
    call MPI_Alltoallw(MPI_IN_PLACE, counts, offsets, types(2:2), in, counts, offsets, types, &
                       MPI_COMM_WORLD, e)
    call expect(in, 'Alltoallw')

    if (rank == 0) then
      call mark(out, 'Scatter')
      call MPI_Scatter(out, n, MPI_INTEGER, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD, e)
    else
      call MPI_Scatter(out, 0, MPI_DATATYPE_NULL, in, n, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
      call expect(in(:n), 'Scatter')
    end if

    call mark(out, 'Allgather_init')
    call ALLGATHER_INIT(out, n, MPI_INTEGER, in, n, MPI_INTEGER, MPI_COMM_WORLD, MPI_INFO_NULL, &
                        request, e)
    call MPI_Start(request, e)
    call MPI_Wait(request, MPI_STATUS_IGNORE, e)
    call MPI_Request_free(request, e)
    call expect(in, 'Allgather_init')
  end subroutine

  subroutine communicators()
    integer :: out(n), in(n), dims(2), coords(2), sources, destinations
    integer(MPI_ADDRESS_KIND) :: offsets(1) = 0
    logical :: periods(2), weighted
    HANDLE(MPI_Comm) :: grid, line, graph, inter, merged
    HANDLE(MPI_Request) :: request
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [1, 2], [.false., .true.], .false., grid, e)
    call MPI_Cart_get(grid, 2, dims, periods, coords, e)
    CHECK(all(periods .eqv. [.false., .true.]))
    call MPI_Cart_sub(grid, [.true., .false.], line, e)
    call MPI_Intercomm_create(line, 0, MPI_COMM_WORLD, peer, 3, inter, e)
    call MPI_Intercomm_merge(inter, rank == 0, merged, e)
    call MPI_Comm_rank(merged, sources, e)
    CHECK(sources == peer)
    call MPI_Comm_free(merged, e)
    CHECK(merged == MPI_COMM_NULL)
    call MPI_Comm_idup(grid, merged, request, e)
    call MPI_Wait(request, MPI_STATUS_IGNORE, e)
    call MPI_Barrier(merged, e)
    call MPI_Comm_split(MPI_COMM_WORLD, MPI_UNDEFINED, 0, graph, e)
    CHECK(graph == MPI_COMM_NULL)

    ! One edge, from 0 to 1, so that each rank's two arrays of datatypes differ in length.
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank, [0], MPI_UNWEIGHTED, 1 - rank, [1], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, sources, destinations, weighted, e)
    CHECK(.not. weighted)
    call mark(out, 'Neighbor_alltoallw')
    call MPI_Neighbor_alltoallw(out, [n], offsets, [MPI_INTEGER], in, [n], offsets, [MPI_INTEGER], &
                                graph, e)
    if (rank == 1) call expect(in, 'Neighbor_alltoallw')
  end subroutine

  subroutine errors_come_back()
    integer :: in(1), code, class
    HANDLE(MPI_Comm) :: comm
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, e)
    call MPI_Send(in, 1, MPI_INTEGER, 99, 0, comm, code)
    call MPI_Error_class(code, class, e)
    CHECK(class == MPI_ERR_RANK)
    call MPI_Barrier(comm, code)
    CHECK(code == MPI_SUCCESS)
#ifdef BINDING_f08
    call MPI_Send(in, 1, MPI_INTEGER, 99, 0, comm)
    call MPI_Barrier(comm)
#endif
    call MPI_Comm_free(comm, e)
  end subroutine

  subroutine handles_cross_to_c()
    integer, asynchronous :: mine, theirs
    integer :: status(MPI_STATUS_SIZE)
    HANDLE(MPI_Request) :: receive, send
    HANDLE(MPI_Message) :: message
    mine = 40 + rank
    call MPI_Irecv(theirs, 1, MPI_INTEGER, peer, 5, MPI_COMM_WORLD, receive, e)
    VALUE_OF(send) = c_isend(mine, peer, 5, VALUE_OF(MPI_COMM_WORLD))
    call c_wait(VALUE_OF(receive), status)
    call MPI_Wait(send, MPI_STATUS_IGNORE, e)
    CHECK(theirs == 40 + peer .and. status(MPI_TAG) == 5)
    CHECK(receive == MPI_REQUEST_NULL .and. send == MPI_REQUEST_NULL)
    call MPI_Send([mine], 1, MPI_INTEGER, peer, 6, MPI_COMM_WORLD, e)
    call MPI_Mprobe(peer, 6, MPI_COMM_WORLD, message, MPI_STATUS_IGNORE, e)
    CHECK(c_mrecv(VALUE_OF(message)) == 40 + peer)
  end subroutine

  subroutine one_sided()
    integer, asynchronous :: out(n), in(n), number
    integer, pointer, volatile :: memory(:)
    integer(MPI_ADDRESS_KIND), parameter :: bytes = 4 * n, start = 0
    ADDRESS :: base
    HANDLE(MPI_Win) :: win
    call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, e)
    call c_f_pointer(transfer(base, c_null_ptr), memory, [n])
    call mark(out, 'Put')
    call MPI_Win_fence(0, win, e)
    call MPI_Put(out, n, MPI_INTEGER, peer, start, n, MPI_INTEGER, win, e)
    call MPI_Win_fence(0, win, e)
    call expect(memory, 'Put')
    call mark(memory, 'Get')
    call MPI_Win_fence(0, win, e)
    call MPI_Get(in, n, MPI_INTEGER, peer, start, n, MPI_INTEGER, win, e)
    call MPI_Win_fence(0, win, e)
    call expect(in, 'Get')
    number = 70 + rank
    call c_put(number, peer, VALUE_OF(win))
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, e)
    CHECK(memory(1) == 70 + peer)
    call window_properties(win, transfer(base, start))
    call MPI_Win_free(win, e)
    CHECK(win == MPI_WIN_NULL .and. deleted_value == 2_8**40 .and. deleted_state == 77)
  end subroutine

  subroutine note_deletion(win, keyval, value, state, error)
    HANDLE(MPI_Win) :: win
    integer :: keyval, error
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted_value = value
    deleted_state = state
    error = MPI_SUCCESS
  end subroutine

  subroutine note_error(win, error)
    HANDLE(MPI_Win) :: win
    integer :: error
    handled_window = VALUE_OF(win)
    handled_error = error
  end subroutine

  subroutine window_properties(win, base)
    HANDLE(MPI_Win) :: win
    integer(MPI_ADDRESS_KIND), intent(in) :: base
    integer(MPI_ADDRESS_KIND) :: value
    integer(MPI_ADDRESS_KIND), save :: state = 77
    integer :: keyval, length
    logical :: found
    character(MPI_MAX_OBJECT_NAME) :: name
    HANDLE(MPI_Errhandler) :: handler
    call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, e)
    CHECK(found .and. value == base)
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, e)
    CHECK(found .and. value == 4 * n)
    call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, value, found, e)
    CHECK(found .and. value == 4)
    call MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, note_deletion, keyval, state, e)
    call MPI_Win_get_attr(win, keyval, value, found, e)
    CHECK(.not. found)
    call MPI_Win_set_attr(win, keyval, 2_8**40, e)
    call MPI_Win_get_attr(win, keyval, value, found, e)
    CHECK(found .and. value == 2_8**40)
    call MPI_Win_free_keyval(keyval, e)
    CHECK(keyval == MPI_KEYVAL_INVALID)

    name = repeat('x', len(name))
    call MPI_Win_set_name(win, 'a window   ', e)
    call MPI_Win_get_name(win, name, length, e)
    CHECK(length == 8)
#ifndef BINDING_f08
    ! In mpi_f08, Open MPI 4.1 itself fills in only the first character.
    CHECK(name == 'a window')
#endif

    call MPI_Win_create_errhandler(note_error, handler, e)
    call MPI_Win_set_errhandler(win, handler, e)
    call MPI_Errhandler_free(handler, e)
    call MPI_Win_call_errhandler(win, MPI_ERR_OTHER, e)
    CHECK(handled_window == VALUE_OF(win) .and. handled_error == MPI_ERR_OTHER)
  end subroutine

  subroutine files()
    integer :: out(4 * n), in(4 * n), count
    integer(MPI_OFFSET_KIND) :: start
    character(40) :: path = binding // '.data'
    logical :: exists
    STATUS(status)
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Datatype) :: every_other
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR + &
                       MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file, e)
    inquire(file=path, exist=exists)
    CHECK(e == MPI_SUCCESS .and. exists)
    call MPI_Type_vector(4, n, 2 * n, MPI_INTEGER, every_other, e)
    call MPI_Type_commit(every_other, e)
    start = 4 * n * rank
    call MPI_File_set_view(file, start, MPI_INTEGER, every_other, 'native  ', MPI_INFO_NULL, e)
    call mark(out, 'File_write_all')
    call MPI_File_write_all(file, out, 4 * n, MPI_INTEGER, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    CHECK(count == 4 * n)
    call MPI_File_read_at_all(file, 0_MPI_OFFSET_KIND, in, 4 * n, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call expect(in, 'File_write_all')
    call MPI_File_close(file, e)
    CHECK(file == MPI_FILE_NULL)
  end subroutine
end module

program bindings
  use cases
  implicit none
  integer :: provided
#ifdef BINDING_module
  call MPI_Init(e)
#else
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
  CHECK(provided >= MPI_THREAD_FUNNELED)
#endif
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  peer = 1 - rank
  call statuses_and_probes()
  call arrays_of_requests()
  call bottom_and_buffers()
  call collectives()
  call communicators()
  call errors_come_back()
  call handles_cross_to_c()
  call one_sided()
  call files()
  call MPI_Finalize(e)
end program
