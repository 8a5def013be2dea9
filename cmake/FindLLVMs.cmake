# secmpi_find_llvms(WANTED) finds each LLVM of 18 or later that has Clang and its headers, or only
# the majors in WANTED. LLVM's own package file cannot describe two versions in one build. Sets:
#   SECMPI_LLVMS                 the majors, newest first
#   SECMPI_LLVM_<major>_BIN      the folder of clang, opt and FileCheck
#   SECMPI_LLVM_<major>_INCLUDE
#   SECMPI_CLANGS                each major's clang, in the same order
function(secmpi_find_llvms wanted)
  set(configs "")
  string(REPLACE ":" ";" path "$ENV{PATH}")
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /bin OUTPUT_VARIABLE prefixes)
  foreach(folder IN LISTS prefixes path ITEMS "/usr/lib/llvm-*/bin" "/usr/lib*/llvm*/bin")
    file(GLOB found "${folder}/llvm-config" "${folder}/llvm-config-[0-9][0-9]")
    list(APPEND configs ${found})
  endforeach()

  set(majors "")
  foreach(config IN LISTS configs)
    execute_process(COMMAND "${config}" --version --bindir --includedir
      OUTPUT_VARIABLE answer ERROR_QUIET)
    if(NOT answer MATCHES "^([0-9]+)[^\n]*\n([^\n]+)\n([^\n]+)")
      continue()
    endif()
    set(major ${CMAKE_MATCH_1})
    if(major LESS 18 OR major IN_LIST majors OR (wanted AND NOT major IN_LIST wanted)
        OR NOT EXISTS "${CMAKE_MATCH_2}/clang"
        OR NOT EXISTS "${CMAKE_MATCH_3}/llvm/Passes/PassBuilder.h"
        OR NOT EXISTS "${CMAKE_MATCH_3}/clang/Frontend/CompilerInstance.h")
      continue()
    endif()
    list(APPEND majors ${major})
    set(SECMPI_LLVM_${major}_BIN "${CMAKE_MATCH_2}" CACHE INTERNAL "")
    set(SECMPI_LLVM_${major}_INCLUDE "${CMAKE_MATCH_3}" CACHE INTERNAL "")
  endforeach()

  if(NOT wanted AND NOT majors)
    set(wanted 19)
  endif()
  foreach(major IN LISTS wanted)
    if(NOT major IN_LIST majors)
      message(FATAL_ERROR "secmpi: the plugin needs Clang 18 or later with its headers, and "
        "${major} was not found. On Debian: apt install clang-${major} llvm-${major}-dev "
        "libclang-${major}-dev. To build the runtime alone, pass -DSECMPI_BUILD_PLUGIN=OFF.")
    endif()
  endforeach()

  list(SORT majors COMPARE NATURAL ORDER DESCENDING)
  set(clangs "")
  foreach(major IN LISTS majors)
    list(APPEND clangs "${SECMPI_LLVM_${major}_BIN}/clang")
  endforeach()
  message(STATUS "Building the plugin for LLVM: ${majors}")
  set(SECMPI_LLVMS "${majors}" CACHE INTERNAL "")
  set(SECMPI_CLANGS "${clangs}" CACHE INTERNAL "")
endfunction()
