if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Clang builds only the fuzzers, against GCC's standard library.
set(minimum_version_GNU 16)
set(minimum_version_Clang 22)
if(NOT CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL "${minimum_version_${CMAKE_CXX_COMPILER_ID}}"
   OR NOT DEFINED minimum_version_${CMAKE_CXX_COMPILER_ID})
  message(FATAL_ERROR "Postern requires GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to GCC 16 and configure again with --fresh.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A room's files are compiled a dozen at a time: most of the work is in the headers that they share.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

find_program(CCACHE ccache)
if(CCACHE)
  # Only in depend mode does ccache notice a change to a file that #embed reads.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 ${CCACHE})
endif()

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -Wno-subobject-linkage $<$<BOOL:${POSTERN_WERROR}>:-Werror>)
# A discarded [[nodiscard]] value is a dropped error, or a test that checks nothing.
add_compile_options(-Werror=unused-result)
# For #embed, which is standard in C23 and C++26.
add_compile_options($<IF:$<CXX_COMPILER_ID:GNU>,-Wno-c++26-extensions,-Wno-c23-extensions>)

add_compile_options(-fPIE -fstack-protector-strong -fstack-clash-protection)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-pie LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # For POPCNT and byte shuffles. AVX2 is used where the processor turns out to have it.
  add_compile_options(-fcf-protection=full -march=x86-64-v2)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  add_compile_options(-mbranch-protection=standard)
endif()

# Debian's libstdc++ is older than GCC 16's, so the program carries its own. Debian's C++ libraries load the shared one,
# and then bind to the program's symbols; tests/deploy/root_filesystem.sh checks exceptions across that boundary.
add_link_options($<$<CONFIG:Release>:-static-libstdc++>)
# The other builds load GCC 16's runtime libraries, which need not be on the loader's path.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Release")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${CMAKE_CXX_FLAGS} -print-file-name=libasan.so
                  OUTPUT_VARIABLE runtime_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${runtime_library} runtime_library)
  cmake_path(GET runtime_library PARENT_PATH CMAKE_BUILD_RPATH)
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3")
set(CMAKE_CXX_FLAGS_SANITIZE
    "-g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer")
set(CMAKE_CXX_FLAGS_THREADS "-g1 -fsanitize=thread")
# Tests compile fastest unoptimised, but for the rooms that they push megabytes through.
set(POSTERN_HOT $<$<CONFIG:Sanitize,Threads>:-O1>)
set(CMAKE_CXX_FLAGS_FUZZ "-O1 -DPOSTERN_FUZZING -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined \
-fno-sanitize-recover=all -Wno-unknown-warning-option")
