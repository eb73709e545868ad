file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The tests link these into a second program, whose proxy acts as if it had been taken over.
add_library(commands OBJECT ${sources})
target_link_libraries(commands PUBLIC drill runtime PRIVATE CLI11::CLI11)

# Runs at every build, since the commit changes without a change to any input. Only version.cpp is recompiled.
set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(version BYPRODUCTS ${version_source} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DOUTPUT=${version_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/write_version.cmake)
target_sources(commands PRIVATE ${version_source})
set_source_files_properties(${version_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(postern)
target_link_libraries(postern PRIVATE commands)
set_target_properties(postern PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
