# room(NAME [USES room-or-library...] [HIDES library...] [WITH folder])
#
# Makes one library of this folder's sources, WITH those of a folder in it. HIDES names what its headers do not show.
# Its files may include only its own headers, and those of the rooms that it uses or that those use.
function(room name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "WITH" "USES;HIDES")
  file(RELATIVE_PATH folders ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(ARG_WITH)
    list(APPEND folders ${folders}/${ARG_WITH})
  endif()
  foreach(folder ${folders})
    file(GLOB found CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp ${PROJECT_SOURCE_DIR}/${folder}/*.h)
    list(APPEND sources ${found})
  endforeach()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_HIDES})

  # A room has to be made before it can be used, so there can be no circle.
  list(FILTER ARG_USES EXCLUDE REGEX "::")
  foreach(used ${ARG_USES})
    get_target_property(theirs ${used} ROOM_FOLDERS)
    list(APPEND folders ${theirs})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  set_target_properties(${name} PROPERTIES ROOM_FOLDERS "${folders}")
  set(check ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(OUTPUT includes.checked DEPENDS ${sources} ${check} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${sources}" "-DFOLDERS=${folders}" -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch includes.checked)
  target_sources(${name} PRIVATE includes.checked)
endfunction()
