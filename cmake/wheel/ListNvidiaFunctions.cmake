# Writes OUTPUT from nvidia_libraries.cpp.in, for the functions that the archive LIBRARY calls.
execute_process(COMMAND "${NM}" --undefined-only "${LIBRARY}" OUTPUT_VARIABLE symbols
  COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " U cu(blas|sparse)[A-Z][A-Za-z0-9_]*" functions "${symbols}")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE " U (.+)" "EACH(\\1)")
list(JOIN functions " " functions)
configure_file("${CMAKE_CURRENT_LIST_DIR}/nvidia_libraries.cpp.in" "${OUTPUT}" @ONLY)
