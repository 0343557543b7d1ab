# scripts/fuzz builds it, with clang and the sanitizers.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE wg_amdgcn wg_collect wg_monitor wg_trace wg_xe
                                           PkgConfig::zstd)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
