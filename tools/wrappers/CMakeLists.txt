# Each wrapper runs the one that stands beside MPI's C wrapper: mpicc.openmpi gives mpicxx.openmpi.
find_program(SECMPI_MPICC NAMES "${MPI_C_COMPILER}" mpicc)
cmake_path(GET SECMPI_MPICC PARENT_PATH mpi_folder)
cmake_path(GET SECMPI_MPICC FILENAME mpicc_name)
if(NOT mpicc_name MATCHES "mpicc") # the C compiler finds MPI by itself
  find_program(other_mpicc mpicc NO_CACHE)
  cmake_path(GET other_mpicc PARENT_PATH mpi_folder)
  set(mpicc_name mpicc)
endif()
string(REGEX MATCH "^[0-9]+" newest "${SECMPI_LLVMS}")

function(secmpi_add_wrapper suffix language)
  string(REPLACE mpicc "mpi${suffix}" mpi_wrapper "${mpicc_name}")
  cmake_path(APPEND mpi_folder "${mpi_wrapper}" OUTPUT_VARIABLE mpi_wrapper)
  set(wrapper "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/secmpi${suffix}")
  configure_file(wrapper.in "${wrapper}" @ONLY)
  install(PROGRAMS "${wrapper}" DESTINATION bin)
endfunction()

if(SECMPI_BUILD_PLUGIN)
  secmpi_add_wrapper(cc CC)
  secmpi_add_wrapper(cxx CXX)
endif()
secmpi_add_wrapper(fort FC)
