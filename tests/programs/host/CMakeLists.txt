foreach(name refusing undisturbed)
  add_executable(host_${name} ${name}.cpp)
  target_link_libraries(host_${name} PRIVATE Threads::Threads)
  set_target_properties(host_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()
