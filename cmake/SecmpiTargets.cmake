# The two targets that a project links, the same whether secmpi is installed or is a subproject.

# secmpi_describe_targets(RUNTIME_TARGET FULL_TARGET RUNTIME_FILE PLUGIN_FILE). MPI has been found.
# FULL_TARGET is empty where the plugin was not built.
function(secmpi_describe_targets runtime full runtime_file plugin_file)
  # As an option, the runtime precedes every library, in whatever order the project lists them.
  set_property(TARGET ${runtime} APPEND PROPERTY INTERFACE_LINK_OPTIONS
    "SHELL:-Wl,--push-state,--no-as-needed \"${runtime_file}\" -Wl,--pop-state")
  foreach(language Fortran CXX C)
    if(TARGET MPI::MPI_${language})
      set_property(TARGET ${runtime} APPEND PROPERTY INTERFACE_LINK_LIBRARIES MPI::MPI_${language})
    endif()
  endforeach()
  if(full)
    set_property(TARGET ${full} PROPERTY INTERFACE_LINK_LIBRARIES ${runtime})
    # GCC loads the plugin too, which then says that it needs Clang.
    set_property(TARGET ${full} PROPERTY INTERFACE_COMPILE_OPTIONS
      "$<$<COMPILE_LANGUAGE:C,CXX>:-fplugin=${plugin_file}>"
      "$<$<COMPILE_LANG_AND_ID:C,Clang>:-fpass-plugin=${plugin_file}>"
      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fpass-plugin=${plugin_file}>")
  endif()
endfunction()
