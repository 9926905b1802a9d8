add_executable(embodiedhead_core_bench bench.cpp)
target_link_libraries(embodiedhead_core_bench PRIVATE embodiedhead_bench
                                                      nlohmann_json::nlohmann_json)
