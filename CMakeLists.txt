cmake_minimum_required(VERSION 3.25)
project(postlink VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(POSTLINK_TESTS "Build the tests" ON)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.87 REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(mimalloc REQUIRED)
find_package(LLVM 21.1 REQUIRED CONFIG)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections
                    -fdata-sections)
# A client starts for every call, and a fixed address spares it the relocations.
add_compile_options(-fno-pie)
add_link_options(-no-pie -Wl,--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

# Links LLVM's archives by path. Its imported targets would bring in the shared zlib and zstd of
# its own prefix, and the programs must run without that prefix.
function(postlink_link_llvm target)
  execute_process(COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-config --link-static --libfiles ${ARGN}
                  OUTPUT_VARIABLE libraries COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(libraries UNIX_COMMAND "${libraries}")
  target_include_directories(${target} SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/llvm-include)
  target_link_libraries(${target} PUBLIC ${libraries} ${ZSTD_ARCHIVE} ${ZLIB_ARCHIVE}
                                         Threads::Threads)
endfunction()

# Only LLVM's own headers: its prefix may also hold other versions of our other dependencies.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/llvm-include)
foreach(folder llvm llvm-c)
  file(CREATE_LINK ${LLVM_INCLUDE_DIR}/${folder} ${PROJECT_BINARY_DIR}/llvm-include/${folder}
       SYMBOLIC)
endforeach()

add_subdirectory(proto)
add_subdirectory(passes)
add_subdirectory(cache)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(deploy/package)
if(POSTLINK_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
