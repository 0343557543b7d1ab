warpglass_unit_test(placement limits_test.cpp placement_test.cpp LINK wg_engine)
warpglass_unit_test(reading reading_test.cpp LINK wg_engine)
