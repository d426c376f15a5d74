# Fails if a source includes a folder that its own may not use. docs/architecture.md has the table.
# All folders share one include path, so the compiler would not notice.
cmake_minimum_required(VERSION 3.25)

set(may_use_proto proto)
set(may_use_passes passes)
set(may_use_cache cache proto)
set(may_use_server server cache proto)
set(may_use_server/worker server passes proto)
set(may_use_client client proto)

file(STRINGS ${SOURCE_LIST} sources ENCODING UTF-8)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_LIST_DIR} ${source})
  string(REGEX MATCH "^(server/worker|[a-z]+)" folder ${name})
  file(STRINGS ${source} includes REGEX "^#include \"")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^#include \"([^/]*).*" "\\1" used "${line}")
    if(NOT used IN_LIST may_use_${folder} OR
       (line MATCHES "server/worker/" AND NOT folder STREQUAL "server/worker"))
      message(SEND_ERROR "${name}: ${folder}/ may not ${line}")
    endif()
  endforeach()
endforeach()
