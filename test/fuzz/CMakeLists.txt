# libFuzzer targets for the parsers. test_parsers.py runs them.
file(GLOB clang_runtimes /usr/lib/llvm-*/lib/clang/*/lib/linux)
find_library(LIBFUZZER_ARCHIVE libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a PATHS ${clang_runtimes})
if(NOT LIBFUZZER_ARCHIVE)
  message(WARNING "The fuzz targets need libFuzzer, which Debian has in libclang-rt-dev")
  return()
endif()

add_library(fuzz_coverage OBJECT coverage.cpp)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

# The parser's sources are compiled again, with instrumentation, and hide their copies in `library`.
function(add_fuzzer name library)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(fuzz_${name} ${name}.cpp ${ARGN})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(fuzz_${name} PRIVATE -O1 ${sanitizers} -fsanitize-coverage=trace-pc,trace-cmp)
  target_link_options(fuzz_${name} PRIVATE ${sanitizers} -Wl,--wrap=__sanitizer_cov_trace_pc)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_coverage ${library} ${LIBFUZZER_ARCHIVE})
endfunction()

add_fuzzer(cache_entry postlink_cache cache/entry.cpp proto/support/compression.cpp)
add_fuzzer(driver_plan postlink_client client/toolchain/job.cpp)
add_fuzzer(fat_object postlink_client client/formats/device_code.cpp)
add_fuzzer(linked_program postlink_client client/formats/linked_program.cpp)
add_fuzzer(property_file postlink_client client/formats/property_file.cpp)
add_fuzzer(table_file postlink_client client/formats/table_file.cpp)
