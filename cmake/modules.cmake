set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The build tree has the shape of an installation, so both find their resources the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
  $<$<COMPILE_LANGUAGE:C,CXX>:-fno-math-errno>)
add_compile_definitions(
  EMBODIEDHEAD_VERSION="${PROJECT_VERSION}" EMBODIEDHEAD_CUDA=$<BOOL:${with_cuda}>
  EMBODIEDHEAD_ONEDNN=$<TARGET_EXISTS:DNNL::dnnl> EMBODIEDHEAD_DOWNLOADS=$<TARGET_EXISTS:cpr::cpr>)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)

# ATen takes far longer to parse than our own code, so it is parsed once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(embodiedhead_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(embodiedhead_precompiled PUBLIC torch nlohmann_json::nlohmann_json)
target_precompile_headers(embodiedhead_precompiled PRIVATE <ATen/ATen.h> <filesystem> <format>
                          <future> <nlohmann/json.hpp> <random>)

# One folder of src, as the target embodiedhead_NAME. TENSORS marks those that include ATen.
function(embodiedhead_module name kind)
  cmake_parse_arguments(PARSE_ARGV 2 module "TENSORS" "" "USES;WITHOUT")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  foreach(file ${module_WITHOUT})
    list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/${name}/${file})
  endforeach()
  add_library(embodiedhead_${name} ${kind} ${sources})
  target_link_libraries(embodiedhead_${name} PUBLIC ${module_USES})
  if(module_TENSORS)
    target_precompile_headers(embodiedhead_${name} REUSE_FROM embodiedhead_precompiled)
  endif()
endfunction()
