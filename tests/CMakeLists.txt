include(TestPrograms)

# Each folder of tests declares its own programs.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM lists CMakeLists.txt)
# Other folders build on this one.
list(PREPEND lists programs/faults/CMakeLists.txt)
list(REMOVE_DUPLICATES lists)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
