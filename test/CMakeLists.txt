find_package(GTest REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

function(add_unit_tests name library)
  file(GLOB sources CONFIGURE_DEPENDS unit/${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_tests PRIVATE ${library} GTest::gmock_main)
  target_precompile_headers(${name}_tests PRIVATE <gmock/gmock.h> ${ARGN})
  add_test(NAME unit.${name} COMMAND ${name}_tests)
endfunction()
add_unit_tests(passes postlink_passes <llvm/IR/Module.h> <llvm/IR/Instructions.h>)
add_unit_tests(cache postlink_cache)
add_unit_tests(server postlink_server)
add_subdirectory(fuzz)

add_executable(write_spirv parity/spirv/write_spirv.cpp
               ${PROJECT_SOURCE_DIR}/server/worker/translator_options.cpp)
set_target_properties(write_spirv PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(write_spirv PRIVATE postlink_passes)

# These also need TEST_DPCPP, TEST_OLDER_DPCPP and TEST_OCLOC, which ./dev test sets.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(suite IN LISTS suites)
  string(REGEX REPLACE "^(.*)/(.*)\\.py$" "\\1.\\2" module ${suite})
  add_test(NAME ${module} COMMAND Python3::Interpreter -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${module} PROPERTIES TIMEOUT 1200 ENVIRONMENT
    "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_LLVM_BIN=${LLVM_TOOLS_BINARY_DIR}")
endforeach()
