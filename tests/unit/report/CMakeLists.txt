warpglass_unit_test(report core_activity_test.cpp line_match_test.cpp live_names_test.cpp traces_test.cpp
                    views_test.cpp LINK wg_report wg_serve)
