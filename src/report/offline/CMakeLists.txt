warpglass_library(offline_report code.cpp figures.cpp json.cpp text.cpp LINK wg_offline wg_report)
