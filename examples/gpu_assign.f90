! Gives each rank a GPU of its node, under any launcher. With OpenACC or OpenMP, pass the
! number on to acc_set_device_num or omp_set_default_device.
program gpu_assign
  use mpi_f08
  implicit none
  integer :: rank, ranks, device
  integer, allocatable :: devices(:)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  call MPIX_Gpu_assign(MPI_COMM_WORLD, device)

  allocate(devices(ranks))
  call MPI_Gather(device, 1, MPI_INTEGER, devices, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
  call MPI_Finalize()
  if (rank == 0) print '(a, *(1x, i0))', 'ok the ranks use the GPUs', devices
  deallocate(devices)
end program gpu_assign
