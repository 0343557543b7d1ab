add_library(mock_meter_driver MODULE mock_driver.cpp)
set_target_properties(
  mock_meter_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY
                                                             ${PROJECT_BINARY_DIR}/tests/lib/meter)
