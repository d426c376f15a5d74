#include "passes/lower/compile_time_properties.h"

#include "test/unit/passes/ir.h"

namespace postlink::passes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class CompileTimeProperties : public IrTest {
protected:
  // Also checks that a second run finds nothing to do.
  std::string lower(const std::string &text) {
    Image image = parse(text);
    lowerCompileTimeProperties(*image.module);
    std::string lowered = textOf(image);
    EXPECT_FALSE(lowerCompileTimeProperties(*image.module));
    EXPECT_EQ(textOf(image), lowered);
    return lowered;
  }
};

std::string constant(const std::string &name, const std::string &text) {
  return "@" + name + " = private constant [" + std::to_string(text.size() + 1) + " x i8] c\"" +
         text + "\\00\"\n";
}

// A function that annotates its parameter and does `use` with the result, %q.
std::string annotated(const std::string &name, const std::string &value, const std::string &use) {
  return constant("mark", "sycl-properties") + constant("name", name) + constant("value", value) +
         R"(@list = private constant {ptr, ptr} {ptr @name, ptr @value}
            define void @f(ptr %p, ptr %other) {
              %q = call ptr @llvm.ptr.annotation.p0.p0(ptr %p, ptr @mark, ptr null, i32 0, ptr @list)
         )" +
         use + "\nret void }";
}

TEST_F(CompileTimeProperties, AlignsOnlyAccessesThroughThePointer) {
  EXPECT_THAT(lower(annotated("sycl-alignment", "64",
                              "call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr %q, i64 8, i1 0)")),
              HasSubstr("(ptr %other, ptr align 64 %p,"));
  std::string stored = lower(annotated("sycl-alignment", "64", "store ptr %q, ptr %other"));
  EXPECT_THAT(stored, HasSubstr(R"({44:\2264\22})"));
  EXPECT_THAT(stored, Not(HasSubstr("align 64")));
}

TEST_F(CompileTimeProperties, GivesCacheControlsOfAParameterAnInstruction) {
  std::string text = lower(annotated("sycl-cache-write-hint", "33554432", "store i32 0, ptr %q"));
  EXPECT_THAT(text, HasSubstr("getelementptr i8, ptr %p, i32 0, !spirv.Decorations"));
  EXPECT_THAT(text, HasSubstr("!{i32 6443, i32 1, i32 2}"));
}

TEST_F(CompileTimeProperties, DropsAnUnknownAnnotation) {
  EXPECT_THAT(lower(annotated("sycl-new", "1", "store i32 0, ptr %q")),
              HasSubstr("{\n  store i32 0, ptr %p"));
}

TEST_F(CompileTimeProperties, IgnoresMalformedValues) {
  EXPECT_THAT(lower(R"(
    @g = global i32 0 "sycl-num-banks"="many"
    define spir_kernel void @k(ptr "sycl-alignment"="3" %p) "sycl-work-group-size"="1,2,3,4"
        "sycl-sub-group-size"="" "sycl-grf-size"="64" { ret void })"),
              testing::AllOf(Not(HasSubstr("!0")), Not(HasSubstr("align 3"))));
}

const std::string sizedKernel = R"(
  @g = global i32 0 "sycl-init-mode"="1"
  define spir_kernel void @k(ptr "sycl-stable" %p) "sycl-work-group-size"="4,8"
      "sycl-sub-group-size"="8" "sycl-floating-point-control"="1"
      !intel_reqd_sub_group_size !{i32 16} { ret void })";

TEST_F(CompileTimeProperties, GivesOtherTargetsOnlyTheirSizes) {
  std::string text = lower("target triple = \"nvptx64-nvidia-cuda\"" + sizedKernel);
  EXPECT_THAT(text, HasSubstr("!{i64 8, i64 4, i64 1}"));
  EXPECT_THAT(text, Not(HasSubstr("spirv.")));
  EXPECT_THAT(lower("target triple = \"spir64_gen-unknown-unknown\"" + sizedKernel),
              HasSubstr("!{i32 6148, i32 1}"));
}

TEST_F(CompileTimeProperties, DerivesSizesOutsideAModuleAndKeepsThoseGiven) {
  Image image = parse(sizedKernel);
  std::unique_ptr<llvm::Function> kernel(image.module->getFunction("k"));
  kernel->removeFromParent();
  deriveKernelMetadata(*kernel, *image.module);
  EXPECT_THAT(integersOf(*kernel, metadata::workGroupSize), ElementsAre(8, 4, 1));
  EXPECT_THAT(integersOf(*kernel, metadata::workGroupDimensions), ElementsAre(2));
  EXPECT_THAT(integersOf(*kernel, metadata::subGroupSize), ElementsAre(16));
}

} // namespace
} // namespace postlink::passes
