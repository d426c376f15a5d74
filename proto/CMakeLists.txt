find_program(PROTOC protoc REQUIRED)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated postlink.pb.cc postlink.grpc.pb.cc action.pb.cc record.pb.cc)
add_custom_command(
  OUTPUT ${generated} postlink.pb.h postlink.grpc.pb.h action.pb.h record.pb.h
  COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR} --cpp_out ${PROJECT_BINARY_DIR}
          proto/postlink.proto proto/action.proto proto/record.proto
  COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR} --grpc_out ${PROJECT_BINARY_DIR}
          --plugin=protoc-gen-grpc=${GRPC_PLUGIN} proto/postlink.proto
  DEPENDS postlink.proto action.proto record.proto
  VERBATIM)
add_custom_target(postlink_generated DEPENDS ${generated} build_id.cpp)

set(patterns)
foreach(folder proto passes cache server client)
  list(APPEND patterns ${PROJECT_SOURCE_DIR}/${folder}/*.cpp ${PROJECT_SOURCE_DIR}/${folder}/*.h
       ${PROJECT_SOURCE_DIR}/${folder}/*.proto ${PROJECT_SOURCE_DIR}/${folder}/*.def)
endforeach()
file(GLOB_RECURSE product_sources CONFIGURE_DEPENDS ${patterns})
list(JOIN product_sources "\n" source_list)
file(CONFIGURE OUTPUT sources.txt CONTENT "${source_list}\n")
add_custom_command(
  OUTPUT build_id.cpp
  # Here, because this step runs whenever a source has changed.
  COMMAND ${CMAKE_COMMAND} -DSOURCE_LIST=sources.txt -P ${PROJECT_SOURCE_DIR}/check_includes.cmake
  COMMAND ${CMAKE_COMMAND} -DSOURCE_LIST=sources.txt -DOUTPUT=build_id.cpp
          -DVERSION=${PROJECT_VERSION} -DLLVM_VERSION=${LLVM_VERSION}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/build_id.cmake
  DEPENDS build_id.cmake ${product_sources} ${CMAKE_CURRENT_BINARY_DIR}/sources.txt
  VERBATIM)

# Archives, because loading these as shared libraries takes a client longer than its whole call.
function(find_archives result)
  foreach(name IN LISTS ARGN)
    find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
    list(APPEND archives ${${name}_ARCHIVE})
  endforeach()
  set(${result} ${archives} PARENT_SCOPE)
endfunction()
find_archives(protobuf_archive protobuf)
find_archives(grpc_archives grpc++ grpc gpr upb address_sorting re2 cares ssl crypto absl_base)
get_filename_component(abseil_folder ${absl_base_ARCHIVE} DIRECTORY)
file(GLOB abseil_archives ${abseil_folder}/libabsl_*.a)

file(GLOB sources CONFIGURE_DEPENDS *.cpp config/*.cpp support/*.cpp)
add_library(postlink_proto STATIC ${sources} build_id.cpp postlink.pb.cc action.pb.cc record.pb.cc)
add_dependencies(postlink_proto postlink_generated)
target_link_libraries(postlink_proto PUBLIC ${protobuf_archive} PRIVATE CLI11::CLI11)
postlink_link_llvm(postlink_proto support)

add_library(postlink_rpc STATIC postlink.grpc.pb.cc rpc/run_call.cpp rpc/farm_channel.cpp)
list(APPEND grpc_archives ${abseil_archives})
list(JOIN grpc_archives "," grpc_group)
target_link_libraries(postlink_rpc PUBLIC "$<LINK_GROUP:RESCAN,${grpc_group}>" postlink_proto)
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS -w)
