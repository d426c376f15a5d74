# The programs find each other as bin/ and libexec/ beside it, so those two names are fixed.
install(TARGETS postlink postlinkd postlink-worker RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/postlink DESTINATION libexec)

configure_file(postlink.1.in postlink.1 @ONLY)
file(ARCHIVE_CREATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/postlink.1.gz FORMAT raw COMPRESSION GZip
     PATHS ${CMAKE_CURRENT_BINARY_DIR}/postlink.1 MTIME 1970-01-01)
foreach(page postlink postlinkd)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/postlink.1.gz DESTINATION share/man/man1
          RENAME ${page}.1.gz)
endforeach()
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME postlink)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/postlink RENAME copyright)
# The notices of what is linked statically, as Debian ships them. LLVM's licence is the same as ours.
foreach(package libgrpc-dev libprotobuf-dev libabsl-dev libre2-dev libc-ares-dev libssl-dev
                libzstd-dev zlib1g-dev libcli11-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION share/doc/postlink/third-party RENAME ${package} OPTIONAL)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/doc/postlink)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/postlink)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/deploy/ DESTINATION share/postlink USE_SOURCE_PERMISSIONS
        PATTERN package EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compile server that makes SYCL links fast")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "postlink does the device link of DPC++ programs in a daemon, in parallel,\n\
and caches each device image. Daemons can share their work as a farm.")
set(CPACK_PACKAGE_CONTACT "postlink" CACHE STRING "The maintainer that the packages name")
set(CPACK_PACKAGE_VENDOR postlink)
set(CPACK_PACKAGE_FILE_NAME postlink-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "haproxy, openssl")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
