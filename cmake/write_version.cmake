# Writes OUTPUT, which defines kVersion from VERSION and the commit of SOURCE_DIR, if that is known.
cmake_minimum_required(VERSION 4.4)

# `git archive` replaces this placeholder; see .gitattributes.
set(commit "$Format:%H$")
# Without this test, git would report the commit of any repository above SOURCE_DIR.
if(EXISTS ${SOURCE_DIR}/.git)
  execute_process(COMMAND git describe --always --abbrev=40 --dirty --exclude=* WORKING_DIRECTORY ${SOURCE_DIR}
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

set(text "postern ${VERSION}")
if(commit MATCHES "^([0-9a-f]+)(-dirty)?$")
  string(SUBSTRING ${CMAKE_MATCH_1} 0 12 short_commit)
  string(APPEND text " (${short_commit}${CMAKE_MATCH_2})")
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY
     CONTENT "namespace postern::cli {\nextern const char* const kVersion = \"@text@\";\n}\n")
