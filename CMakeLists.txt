cmake_minimum_required(VERSION 4.4)
project(postern VERSION 0.3.0 LANGUAGES CXX
        DESCRIPTION "The only door out of an AI agent's sandbox")

option(POSTERN_TESTS "Build the tests" OFF)
option(POSTERN_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/room.cmake)

add_subdirectory(base)
add_subdirectory(policy)
add_subdirectory(ca)
add_subdirectory(migrations)
add_subdirectory(sandbox)
add_subdirectory(proxy)
add_subdirectory(drill)
add_subdirectory(cli)

if(POSTERN_TESTS)
  enable_testing()
endif()
add_subdirectory(tests)

include(cmake/package.cmake)
