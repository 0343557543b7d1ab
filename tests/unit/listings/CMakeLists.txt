warpglass_unit_test(listings listings_test.cpp LINK wg_amdgcn wg_xe)
