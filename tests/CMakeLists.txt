# The rig is the outside world for the tests and the demo: origins, clients and processes.
file(GLOB rig_sources CONFIGURE_DEPENDS rig/*.cpp)
add_library(rig STATIC EXCLUDE_FROM_ALL ${rig_sources})
target_link_libraries(rig PUBLIC ca OpenSSL::SSL Threads::Threads ZLIB::ZLIB)
# Only this file needs to know where the checkout is.
set_source_files_properties(rig/source_path.cpp PROPERTIES COMPILE_DEFINITIONS POSTERN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(demo-origin EXCLUDE_FROM_ALL demo/origin.cpp)
target_link_libraries(demo-origin PRIVATE rig)

find_package(benchmark CONFIG QUIET)
if(benchmark_FOUND)
  add_executable(inspection-bench EXCLUDE_FROM_ALL bench/inspection.cpp)
  target_link_libraries(inspection-bench PRIVATE inspect rig benchmark::benchmark_main)
endif()

find_package(GTest CONFIG QUIET)
if(GTest_FOUND)
  add_library(e2e-support STATIC EXCLUDE_FROM_ALL e2e/desk.cpp e2e/main.cpp e2e/node_world.cpp e2e/world.cpp)
  target_link_libraries(e2e-support PUBLIC rig GTest::gmock Boost::json)

  add_executable(proxy-bench EXCLUDE_FROM_ALL bench/proxy.cpp)
  target_link_libraries(proxy-bench PRIVATE e2e-support)

  file(GLOB agent_sources CONFIGURE_DEPENDS agents/*.cpp)
  add_executable(agents EXCLUDE_FROM_ALL ${agent_sources})
  target_link_libraries(agents PRIVATE e2e-support)
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz-targets STATIC EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(fuzz-targets PUBLIC exchange supervisor rig)
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/driver/main.cpp)
target_link_libraries(fuzzer PRIVATE fuzz-targets -fsanitize=fuzzer)

if(NOT POSTERN_TESTS)
  return()
endif()

find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# add_suite(NAME LABEL label SOURCES file... LIBRARIES target...)
function(add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "LABEL" "SOURCES;LIBRARIES")
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${ARG_LABEL})
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS
     base/*.cpp ca/*.cpp migrations/*.cpp policy/*.cpp proxy/*.cpp sandbox/*.cpp fuzz/replay/*.cpp)
add_suite(unit LABEL unit SOURCES ${unit_sources} LIBRARIES Boost::json fuzz-targets home GTest::gmock GTest::gtest_main)

# ThreadSanitizer runs the label e2e-proxy. The tests in e2e/host/ are long, and exercise single-threaded code: the
# project guard, the home, the presets, the commands and the drill.
file(GLOB proxy_sources CONFIGURE_DEPENDS e2e/*_test.cpp)
add_suite(e2e LABEL e2e-proxy SOURCES ${proxy_sources} LIBRARIES e2e-support)
add_dependencies(e2e postern)
file(GLOB host_sources CONFIGURE_DEPENDS e2e/host/*_test.cpp)
add_suite(e2e-host LABEL e2e-host SOURCES ${host_sources} LIBRARIES e2e-support)
add_dependencies(e2e-host postern demo-origin)

# Compares the request types of the SDKs in clients/ with policy/content/shapes.yaml.
add_suite(sdk LABEL sdk SOURCES sdk/request_types_test.cpp LIBRARIES content Boost::json GTest::gmock GTest::gtest_main)
target_compile_definitions(sdk PRIVATE POSTERN_TESTS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")

# The program, but for a proxy that acts as if it had been taken over. The linker puts the hook in.
add_executable(taken-over takeover/takeover.cpp)
target_link_libraries(taken-over PRIVATE commands)
target_link_options(taken-over PRIVATE "LINKER:--wrap=_ZN7postern13confine_proxyB5cxx11ERKNS_4LinkE")
add_dependencies(e2e taken-over)

add_test(NAME Dev.RejectsOldTools COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dev/tool_versions.sh)
set_tests_properties(Dev.RejectsOldTools PROPERTIES LABELS unit)

add_test(NAME Console.InChromium COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/clients/console.js $<TARGET_FILE:postern>)
set_tests_properties(Console.InChromium PROPERTIES LABELS browser COST 100 TIMEOUT 600)

# The comparison builds it by itself. This has it checked as all else is.
add_executable(loadgen EXCLUDE_FROM_ALL compare/loadgen.cpp)
target_link_libraries(loadgen PRIVATE OpenSSL::SSL)
