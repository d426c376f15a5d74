file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/client/main.cpp$")
add_library(postlink_client STATIC ${sources})
target_link_libraries(postlink_client PUBLIC postlink_rpc PRIVATE CLI11::CLI11)
postlink_link_llvm(postlink_client object objcopy)
target_precompile_headers(postlink_client PRIVATE <grpcpp/grpcpp.h> <google/protobuf/message.h>
                          <llvm/Support/Error.h> <llvm/ADT/STLExtras.h>
                          <llvm/Support/FileSystem.h>)

add_executable(postlink main.cpp)
target_link_libraries(postlink PRIVATE postlink_client)
target_link_options(postlink PRIVATE -static-libstdc++ -static-libgcc)

set(shims ${PROJECT_BINARY_DIR}/libexec/postlink)
file(MAKE_DIRECTORY ${shims})
set(descriptors ${PROJECT_SOURCE_DIR}/proto/tool_descriptor.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${descriptors})
file(STRINGS ${descriptors} back_ends REGEX "\\.name = ")
list(TRANSFORM back_ends REPLACE "^.*\\.name = \"([^\"]*).*$" "\\1")
foreach(tool clang-linker-wrapper clang-offload-bundler sycl-post-link ${back_ends})
  file(CREATE_LINK ../../bin/postlink ${shims}/${tool} SYMBOLIC)
endforeach()
