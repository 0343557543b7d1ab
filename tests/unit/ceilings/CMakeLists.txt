warpglass_unit_test(ceilings ceilings_test.cpp LINK wg_collect wg_meter)
