room(inspect USES config decode rules HIDES PkgConfig::re2 ZLIB::ZLIB)
target_compile_options(inspect PRIVATE ${POSTERN_HOT})

add_executable(tabulate tabulate/main.cpp)
target_link_libraries(tabulate PRIVATE base)
add_custom_command(OUTPUT formats.inc DEPENDS tabulate formats.yaml
                   COMMAND tabulate ${CMAKE_CURRENT_SOURCE_DIR}/formats.yaml ${CMAKE_CURRENT_BINARY_DIR}/formats.inc)
add_custom_target(formats DEPENDS formats.inc)
add_dependencies(inspect formats)
target_include_directories(inspect PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
