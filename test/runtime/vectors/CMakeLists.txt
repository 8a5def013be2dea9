add_executable(vectors vectors.c)
target_link_libraries(vectors PRIVATE secmpi_base secmpi_crypto secmpi_record)
foreach(cipher auto openssl)
  add_test(NAME vectors_${cipher}
    COMMAND sh -c [["$0" | diff "$1" -]] $<TARGET_FILE:vectors> "${CMAKE_CURRENT_SOURCE_DIR}/vectors.txt")
  set_tests_properties(vectors_${cipher} PROPERTIES LABELS "runtime;unit" TIMEOUT 60
    ENVIRONMENT SECMPI_CIPHER=${cipher})
endforeach()
