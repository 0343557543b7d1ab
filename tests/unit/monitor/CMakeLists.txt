warpglass_unit_test(monitor monitor_test.cpp LINK wg_report)
