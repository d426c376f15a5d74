#include "passes/properties/native_cpu.h"

#include "test/unit/passes/ir.h"

namespace postlink::passes {
namespace {

class NativeCpu : public IrTest {
protected:
  uint32_t isNdRange(const std::string &body, const std::string &rest = "") {
    PropertyTable table;
    addNativeCpuProperties(parse("target triple = \"native_cpu\"\n" + rest +
                                 "\ndefine spir_kernel void @k(ptr %p) {" + body + "\nret void }"),
                           table);
    PropertySet &set = table.sets["SYCL/native cpu properties"];
    EXPECT_EQ(set.size(), 1U);
    return std::get<uint32_t>(set["k@is_nd_range"]);
  }
  uint32_t calling(const std::string &name) {
    return isNdRange("call void @" + name + "()", "declare void @" + name + "()");
  }
};

TEST_F(NativeCpu, KnowsBuiltinsInEverySpelling) {
  for (const char *name : {"_Z22__spirv_ControlBarrierjjj", "_Z23__spirv_WorkgroupSize_xv",
                           "_Z28__spirv_BuiltInWorkgroupSizei",
                           "_Z32__spirv_BuiltInLocalInvocationIdi", "_Z20__spirv_GroupIAddjjj"})
    EXPECT_EQ(calling(name), 1U) << name;
  for (const char *name : {"_Z33__spirv_BuiltInGlobalInvocationIdi", "_Z20__spirv_GlobalSize_xv",
                           "_Z15__spirv_ocl_sinf", "llvm.donothing"})
    EXPECT_EQ(calling(name), 0U) << name;
  EXPECT_EQ(isNdRange("load i64, ptr @__spirv_BuiltInWorkgroupId",
                      "@__spirv_BuiltInWorkgroupId = external global i64"),
            1U);
}

TEST_F(NativeCpu, JudgesADefinedBuiltinByItsName) {
  EXPECT_EQ(isNdRange("call void @_Z20__spirv_GlobalSize_xv()", R"(
    declare void @__mux_get_global_size()
    define void @_Z20__spirv_GlobalSize_xv() { call void @__mux_get_global_size() ret void })"),
            0U);
}

TEST_F(NativeCpu, TakesAnUnknownCalleeForYes) {
  EXPECT_EQ(calling("elsewhere"), 1U);
  EXPECT_EQ(isNdRange("call void %p()"), 1U);
}

TEST_F(NativeCpu, FindsLocalMemoryThroughConstants) {
  EXPECT_EQ(isNdRange("load ptr, ptr @table", R"(
    @tile = addrspace(3) global i32 undef
    @table = constant [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @tile to ptr)])"),
            1U);
}

TEST_F(NativeCpu, FollowsRecursionAndAliases) {
  EXPECT_EQ(isNdRange("call void @other()", R"(
    @other = alias void (), ptr @again
    define void @again() { call void @again() ret void })"),
            0U);
}

TEST_F(NativeCpu, AddsNothingForOtherTargets) {
  PropertyTable table;
  addNativeCpuProperties(parse("define spir_kernel void @k() { ret void }"), table);
  EXPECT_TRUE(table.sets.empty());
}

} // namespace
} // namespace postlink::passes
