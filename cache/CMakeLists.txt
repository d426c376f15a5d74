file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(postlink_cache STATIC ${sources})
target_link_libraries(postlink_cache PUBLIC postlink_proto SQLite::SQLite3 spdlog::spdlog CURL::libcurl)
