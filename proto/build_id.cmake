# Writes OUTPUT, which defines what build_id.h declares, from the files listed in SOURCE_LIST.
file(STRINGS ${SOURCE_LIST} sources ENCODING UTF-8)
set(hashes ${LLVM_VERSION})
foreach(source IN LISTS sources)
  file(SHA256 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 id ${hashes})
string(SUBSTRING ${id} 0 20 id)
file(WRITE ${OUTPUT} "#include \"proto/support/build_id.h\"
llvm::StringRef postlink::version() { return \"${VERSION}\"; }
llvm::StringRef postlink::buildId() { return \"${id}\"; }
")
