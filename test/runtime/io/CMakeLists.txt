secmpi_mpi_program(io_files files.c forms.c)
secmpi_plain_program(io_traffic traffic.c forms.c watch.c)
set_target_properties(io_traffic PROPERTIES ENABLE_EXPORTS ON)

# Open MPI has two implementations of MPI-IO, and ROMIO's name changes with its version. Other
# libraries ignore the choice.
secmpi_mpi_test(io_ompio RANKS 3 COMMAND io_files ENV OMPI_MCA_io=ompio)
secmpi_mpi_test(io_romio RANKS 4 COMMAND io_files ENV OMPI_MCA_io=^ompio)

secmpi_mpi_program(io_interleaved interleaved.c forms.c)
set_target_properties(io_interleaved PROPERTIES ENABLE_EXPORTS ON)
secmpi_mpi_test(io_interleaved_ompio RANKS 3 COMMAND io_interleaved ENV OMPI_MCA_io=ompio)
secmpi_mpi_test(io_interleaved_romio RANKS 3 COMMAND io_interleaved ENV OMPI_MCA_io=^ompio)

secmpi_mpi_program(io_races races.c)
set_target_properties(io_races PROPERTIES ENABLE_EXPORTS ON)
secmpi_mpi_test(io_races_ompio RANKS 3 COMMAND io_races ENV OMPI_MCA_io=ompio)
secmpi_mpi_test(io_races_romio RANKS 3 COMMAND io_races ENV OMPI_MCA_io=^ompio)

secmpi_mpi_program(io_aggregation aggregation.c forms.c random_views.c watch.c)
set_target_properties(io_aggregation PROPERTIES ENABLE_EXPORTS ON)
secmpi_mpi_test(io_aggregation_ompio RANKS 4 COMMAND io_aggregation
  ENV OMPI_MCA_io=ompio OMPI_MCA_sharedfp=lockedfile)
secmpi_mpi_test(io_aggregation_romio RANKS 4 COMMAND io_aggregation
  ENV OMPI_MCA_io=^ompio TEST_SEED=2)

# Neither aggregates on a local disk unless told to.
secmpi_capture_test(wire_io_ompio SLOTS 2 COMMAND io_traffic ompio
  ENV OMPI_MCA_io=ompio OMPI_MCA_fcoll=vulcan OMPI_MCA_io_ompio_num_aggregators=1)
secmpi_capture_test(wire_io_romio SLOTS 2 COMMAND io_traffic romio ENV OMPI_MCA_io=^ompio)
if(MPI_C_VERSION VERSION_GREATER_EQUAL 4)
  secmpi_large_program(io_traffic_large traffic.c forms.c watch.c)
  set_target_properties(io_traffic_large PROPERTIES ENABLE_EXPORTS ON)
  secmpi_capture_test(wire_io_large SLOTS 2 LARGE_FORMS COMMAND io_traffic_large romio
    ENV OMPI_MCA_io=^ompio)
endif()
