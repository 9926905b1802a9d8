find_package(Catch2 3 REQUIRED)

# The precompiled header was made with -fPIC, and an executable would otherwise get -fPIE.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-fPIC>)

# The core's tests run on the device that EMBODIEDHEAD_TEST_DEVICE names.
set(core_areas splat gradient networks batching conversation player)
set(areas ${core_areas} kernels motion scheduler)
if(EMBODIEDHEAD_PROGRAM)
  list(APPEND areas files head fit data shipped fuzz)
endif()
list(TRANSFORM areas APPEND _test.cpp OUTPUT_VARIABLE sources)
add_executable(embodiedhead_tests main.cpp support.cpp ${sources})
target_link_libraries(
  embodiedhead_tests PRIVATE embodiedhead_train $<TARGET_NAME_IF_EXISTS:embodiedhead_fit> hwy::hwy
                             Catch2::Catch2)
target_compile_definitions(embodiedhead_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_precompile_headers(embodiedhead_tests REUSE_FROM embodiedhead_precompiled)
if(EMBODIEDHEAD_PROGRAM)
  add_library(fuzz_targets STATIC fuzz/targets.cpp)
  target_link_libraries(fuzz_targets PUBLIC embodiedhead_train embodiedhead_exchange)
  target_compile_definitions(fuzz_targets PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  target_precompile_headers(fuzz_targets REUSE_FROM embodiedhead_precompiled)
  target_link_libraries(embodiedhead_tests PRIVATE fuzz_targets)
  if(CMAKE_CXX_FLAGS_RELEASE MATCHES "fuzzer-no-link")
    add_executable(fuzzer fuzz/fuzzer.cpp)
    target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
  endif()
endif()
foreach(area ${areas})
  add_test(NAME ${area} COMMAND embodiedhead_tests [${area}])
endforeach()
foreach(area ${core_areas})
  add_test(NAME ${area}_on_cuda COMMAND embodiedhead_tests [${area}]~[long])
  set_tests_properties(${area}_on_cuda PROPERTIES ENVIRONMENT EMBODIEDHEAD_TEST_DEVICE=cuda
                                                  SKIP_RETURN_CODE 4 RESOURCE_LOCK gpu)
endforeach()

if(check_cuda)
  embodiedhead_kernels(cuda_link_check SHARED)
  target_link_options(cuda_link_check PRIVATE LINKER:--no-undefined)
  add_library(cuda_compile_check OBJECT ../src/nn/cuda/runtime.cpp)
  target_link_libraries(cuda_compile_check PRIVATE torch CUDA::toolkit)
  target_compile_definitions(cuda_compile_check PRIVATE C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
elseif(NOT with_cuda)
  message(NOTICE "There is no nvcc, so the tests will not compile the CUDA code")
endif()

add_executable(c_api_test c_api_test.c)
target_link_libraries(c_api_test PRIVATE embodiedhead)
if(NOT EMBODIEDHEAD_CORE) # It needs the download.
  add_test(NAME c_api COMMAND c_api_test)
endif()

# Runs one stage for the Python tests, which compare it with PyTorch.
add_executable(run_stage stage/run_stage.cpp)
target_link_libraries(run_stage PRIVATE embodiedhead torch)
target_precompile_headers(run_stage REUSE_FROM embodiedhead_precompiled)
if(EMBODIEDHEAD_PROGRAM)
  add_executable(read_media stage/read_media.cpp)
  target_link_libraries(read_media PRIVATE embodiedhead_media)
endif()
