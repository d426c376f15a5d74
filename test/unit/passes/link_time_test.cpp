#include "passes/optimize/link_time.h"

#include "passes/image/clean_up.h"
#include "test/unit/passes/ir.h"

namespace postlink::passes {
namespace {

using testing::HasSubstr;
using testing::Not;

class LinkTime : public IrTest {
protected:
  std::string run(const std::string &text, unsigned level = 2) {
    Image image = parse("target datalayout = \"e-i64:64-n8:16:32:64\"\n" + text);
    Options options{.optimizationLevel = level};
    optimizeAtLinkTime(image, options);
    cleanUp(image, options);
    return textOf(image);
  }
};

std::string callerOfTwice(const std::string &marks = "") {
  return R"(
    define spir_kernel void @k(i32 %a, ptr %out) {
      %r = call i32 @twice(i32 %a)
      store i32 %r, ptr %out
      ret void
    }
    define internal spir_func i32 @twice(i32 %a) )" +
         marks + R"( {
      %r = mul i32 %a, 2
      ret i32 %r
    }
  )";
}

TEST_F(LinkTime, InlinesACallThatLacksItsConvention) {
  for (unsigned level : {1, 2, 3}) {
    std::string text = run(callerOfTwice(), level);
    EXPECT_THAT(text, HasSubstr("shl i32 %a, 1"));
    EXPECT_THAT(text, Not(HasSubstr("@twice")));
  }
}

TEST_F(LinkTime, InlinesOnlyOnRequestAtLevelZero) {
  EXPECT_THAT(run(callerOfTwice(), 0), HasSubstr("@twice"));
  EXPECT_THAT(run(callerOfTwice("alwaysinline"), 0), Not(HasSubstr("@twice")));
}

TEST_F(LinkTime, RespectsOptnone) {
  EXPECT_THAT(run(callerOfTwice("noinline optnone")), HasSubstr("mul i32 %a, 2"));
}

TEST_F(LinkTime, KeepsTheRequirementsOfAnInlinedFunction) {
  std::string text = run(callerOfTwice(R"(!sycl_used_aspects !{!{!"fp64", i32 6}})"));
  EXPECT_THAT(text, Not(HasSubstr("@twice")));
  EXPECT_THAT(text, HasSubstr(R"(!{!"fp64", i32 6})"));
}

TEST_F(LinkTime, KeepsTheAssertHandler) {
  std::string text = run(R"(
    define spir_kernel void @k() {
      call void @__devicelib_assert_fail()
      ret void
    }
    define internal void @__devicelib_assert_fail() {
      store volatile i32 1, ptr addrspace(1) null
      ret void
    })");
  EXPECT_THAT(text, HasSubstr("call void @__devicelib_assert_fail()"));
  EXPECT_THAT(text, Not(HasSubstr("noinline")));
}

TEST_F(LinkTime, KeepsVariablesThatTheHostCanReach) {
  std::string text = run(R"(
    @read = internal addrspace(1) global i32 0 #0
    @unread = internal addrspace(1) global i32 0 #0
    define spir_kernel void @k(ptr %out) {
      %used = load i32, ptr addrspace(1) @read
      %unused = load i32, ptr addrspace(1) @unread
      store i32 %used, ptr %out
      ret void
    }
    attributes #0 = { "sycl-unique-id"="id" })");
  EXPECT_THAT(text, HasSubstr("load i32, ptr addrspace(1) @read"));
  EXPECT_THAT(text, HasSubstr("@read = internal"));
  EXPECT_THAT(text, HasSubstr("@unread = weak_odr"));
}

TEST_F(LinkTime, KeepsDecorationsOnInstructionsThatWouldFold) {
  std::string text = run(R"(
    define spir_kernel void @k(ptr %p) {
      %same = getelementptr i8, ptr %p, i64 0, !spirv.Decorations !{!{i32 6443, i32 0, i32 2}}
      store i32 1, ptr %same
      ret void
    })");
  EXPECT_THAT(text, HasSubstr("!{i32 6443, i32 0, i32 2}"));
  EXPECT_THAT(text, Not(HasSubstr("optnone")));
}

TEST_F(LinkTime, KeepsABarrierInOnePlace) {
  std::string text = run(R"(
    declare void @barrier() convergent
    define internal void @wait() convergent {
      call void @barrier()
      ret void
    }
    define spir_kernel void @k(i1 %first, ptr %p) convergent {
      br i1 %first, label %before, label %middle
    before:
      store i32 1, ptr %p
      br label %middle
    middle:
      call void @wait()
      br i1 %first, label %after, label %end
    after:
      store i32 2, ptr %p
      br label %end
    end:
      ret void
    })");
  EXPECT_EQ(llvm::StringRef(text).count("call void @barrier"), 1U);
  EXPECT_THAT(text, HasSubstr("convergent\ndefine spir_kernel"));
}

TEST_F(LinkTime, LeavesOnlyTheFunctionAloneThatWouldNeedAnOddWidth) {
  std::string text = run(callerOfTwice() + R"(
    define spir_kernel void @odd(i32 %a, ptr %in, ptr %out) {
      %slot = alloca i32
      store i32 %a, ptr %slot
      call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %in, i64 3, i1 false)
      %mixed = load i32, ptr %slot
      store i32 %mixed, ptr %out
      ret void
    })");
  EXPECT_THAT(text, Not(HasSubstr("i24")));
  EXPECT_THAT(text, HasSubstr("%slot = alloca"));
  EXPECT_THAT(text, Not(HasSubstr("@twice")));
}

TEST_F(LinkTime, NeverLosesASpecializationConstant) {
  EXPECT_THAT(run(R"(
    declare i32 @_Z20__spirv_SpecConstantii(i32, i32)
    define spir_kernel void @k() {
      br i1 false, label %never, label %end
    never:
      %value = call i32 @_Z20__spirv_SpecConstantii(i32 0, i32 7)
      br label %end
    end:
      ret void
    })"),
              HasSubstr("(i32 0, i32 7)"));
}

} // namespace
} // namespace postlink::passes
