# What the daemon and the worker share.
add_library(postlink_channel STATIC process/channel.cpp process/sandbox.cpp
            process/syscall_filter.cpp)
target_link_libraries(postlink_channel PUBLIC postlink_proto)

# Only the worker may use the passes.
file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.cpp)
add_executable(postlink-worker ${worker_sources})
target_link_libraries(postlink-worker PRIVATE postlink_passes postlink_channel)
target_link_options(postlink-worker PRIVATE -static-libstdc++ -static-libgcc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX
     "/server/(worker/.*|main.cpp|process/(preload/.*|(channel|sandbox|syscall_filter).cpp))$")
find_library(REFLECTION_ARCHIVE libgrpc++_reflection.a REQUIRED)
add_library(postlink_server STATIC ${sources})
target_link_libraries(postlink_server PUBLIC ${REFLECTION_ARCHIVE} postlink_cache postlink_channel
                                             postlink_rpc prometheus-cpp::pull)
postlink_link_llvm(postlink_server targetparser)
target_precompile_headers(postlink_server PRIVATE <grpcpp/grpcpp.h> <google/protobuf/message.h>
                          <llvm/Support/Error.h> <llvm/ADT/STLExtras.h> <spdlog/spdlog.h>)

# These are loaded into the toolchain's programs, so they take none of our flags, sanitizers included.
function(add_preloaded_library name source)
  add_library(${name} MODULE process/preload/${source})
  set_target_properties(${name} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/postlink
    COMPILE_OPTIONS "-Wall;-Wextra;-fno-exceptions;-fno-sanitize=all"
    LINK_OPTIONS "-fno-sanitize=all;LINKER:--as-needed;LINKER:-z,now;${ARGN}")
endfunction()
add_preloaded_library(variable-observer variable_observer.cpp LINKER:-z,initfirst)
add_preloaded_library(fork-server fork_server.cpp)
# Preloaded with it. As a dependency, it is installed with the package and cannot go missing unseen.
target_link_libraries(fork-server PRIVATE -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
target_compile_definitions(postlink_server
                           PRIVATE POSTLINK_FAST_ALLOCATOR="$<TARGET_SONAME_FILE_NAME:mimalloc>")

# In the program and not in a library: nothing refers to it, and it registers itself for reflection.
set(health ${CMAKE_CURRENT_BINARY_DIR}/health.pb.cc)
add_custom_command(
  OUTPUT ${health} health.pb.h
  COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR}/proto --cpp_out . health.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/health.proto
  VERBATIM)
set_source_files_properties(${health} PROPERTIES COMPILE_OPTIONS -w)

add_executable(postlinkd main.cpp ${health})
add_dependencies(postlinkd fork-server variable-observer)
target_link_libraries(postlinkd PRIVATE postlink_server CLI11::CLI11)
# libcurl has its own OpenSSL, and must not bind to parts of the one that gRPC brings.
target_link_options(postlinkd PRIVATE -Wl,--exclude-libs,ALL)
