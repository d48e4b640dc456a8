# Runs at every build: writes the commit of SOURCE_DIR to OUTPUT as a string literal. The file is
# touched only when the commit changes.

set(commit unknown)
# Without this test, a copy of the sources inside another repository would take that one's commit.
if(EXISTS "${SOURCE_DIR}/.git")
  execute_process(COMMAND git rev-parse --short=12 HEAD WORKING_DIRECTORY "${SOURCE_DIR}"
    OUTPUT_VARIABLE head OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status ERROR_QUIET)
  if(status EQUAL 0)
    set(commit "${head}")
    # Publishing a run changes reports/, which changes nothing in the program.
    execute_process(
      COMMAND git --no-optional-locks status --porcelain --untracked-files=no -- . ":!reports"
      WORKING_DIRECTORY "${SOURCE_DIR}" OUTPUT_VARIABLE changes ERROR_QUIET)
    if(NOT changes STREQUAL "")
      string(APPEND commit -dirty)
    endif()
  endif()
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "\"${commit}\"\n")
