#include "passes/image/canonical_form.h"

#include "test/unit/passes/ir.h"

namespace postlink::passes {
namespace {

class CanonicalForm : public IrTest {
protected:
  std::string canonical(const std::string &text) {
    Image image = parse(text);
    std::vector<llvm::GlobalValue *> order = canonicalOrder(image);
    renumberLocalNames(image, order);
    applyOrder(*image.module, order);
    dropSourceOffsets(*image.module);
    return textOf(image);
  }
};

TEST_F(CanonicalForm, ForgetsTheNumberingAndOrderOfTheMergedModule) {
  std::string first = canonical(R"(
    @.str.41 = private constant i8 1
    @.str.7 = private constant i8 2
    declare void @use(ptr, ptr)
    define spir_kernel void @k() !srcloc !{i32 10} {
      call void @use(ptr @.str.7, ptr @.str.41)
      ret void
    })");
  std::string second = canonical(R"(
    @.str.3.12 = private constant i8 2
    @.str = private constant i8 1
    define spir_kernel void @k() !srcloc !{i32 99} {
      call void @use(ptr @.str.3.12, ptr @.str)
      ret void
    }
    declare void @use(ptr, ptr))");
  EXPECT_EQ(first, second);
  EXPECT_THAT(first, testing::HasSubstr("@use(ptr @.str, ptr @.str.1)"));
}

TEST_F(CanonicalForm, LocalNamesYieldToExternalOnes) {
  EXPECT_THAT(canonical(R"(
    @x.5 = internal global i8 1
    @x = global ptr @x.5)"),
              testing::HasSubstr("@x = global ptr @x.1"));
}

} // namespace
} // namespace postlink::passes
