warpglass_unit_test(base base_test.cpp cache_test.cpp LINK wg_wire)
