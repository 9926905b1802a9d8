find_package(Catch2 3 REQUIRED)

# The precompiled header was made with -fPIC, and an executable would otherwise get -fPIE.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options(-fPIC)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(embodiedhead_tests ${sources})
target_link_libraries(embodiedhead_tests PRIVATE embodiedhead_fit embodiedhead_data hwy::hwy
                                                 Catch2::Catch2WithMain)
target_compile_definitions(embodiedhead_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_precompile_headers(embodiedhead_tests REUSE_FROM embodiedhead_precompiled)
foreach(area files splat head fit data scheduler conversation player shipped)
  add_test(NAME ${area} COMMAND embodiedhead_tests [${area}])
endforeach()

add_executable(c_api_test c_api_test.c)
target_link_libraries(c_api_test PRIVATE embodiedhead)
add_test(NAME c_api COMMAND c_api_test)

# Runs one stage for the Python tests, which compare it with PyTorch.
add_executable(run_stage stage/run_stage.cpp)
target_link_libraries(run_stage PRIVATE embodiedhead torch)
target_precompile_headers(run_stage REUSE_FROM embodiedhead_precompiled)
