file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(postlink_passes STATIC ${sources})
postlink_link_llvm(postlink_passes asmparser bitreader bitwriter ipo linker passes transformutils)

find_package(SPIRV-Headers 1.5.5 REQUIRED CONFIG)
target_link_libraries(postlink_passes PUBLIC SPIRV-Headers::SPIRV-Headers)

# The names of the OpenCL.std instructions are only in the grammar.
get_target_property(spirv_include SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
file(READ ${spirv_include}/spirv/unified1/extinst.opencl.std.100.grammar.json grammar)
set(row "\"opname\" *: *(\"[a-z0-9_]+\"),[ \n]*\"opcode\" *: *([0-9]+)")
string(REGEX MATCHALL "${row}" rows "${grammar}")
list(TRANSFORM rows REPLACE "${row}" "makeOpenClRow(\\1, \\2),\n")
list(JOIN rows "" rows)
file(CONFIGURE OUTPUT spirv/opencl_rows.inc CONTENT "${rows}")

target_precompile_headers(postlink_passes PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
                          <llvm/IR/DebugInfoMetadata.h> <llvm/IR/PassManager.h>)
