warpglass_unit_test(offload host_test.cpp offload_test.cpp LINK wg_report)
