#include "passes/optimize/dead_arguments.h"

#include "test/unit/passes/ir.h"

#include <llvm/IR/Constants.h>

namespace postlink::passes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class DeadArguments : public IrTest {
protected:
  std::string run(const std::string &text) {
    image = parse(text);
    removeDeadArguments(image, options);
    return textOf(image);
  }
  void expectUnchanged(const std::string &text) { EXPECT_EQ(run(text), textOf(parse(text))); }
  auto mask() const {
    return integersOf(*image.module->getFunction("k"), metadata::omittedArguments);
  }

  Options options{.emitParamInfo = true};
  Image image;
};

const std::string idleKernel = "define spir_kernel void @k(i32 %idle) { ret void }\n";

TEST_F(DeadArguments, FollowsCastsCallsAndRecursionAndComposesTheMask) {
  std::string text = run(R"(
    @sink = addrspace(1) global i32 0
    define spir_kernel void @k(ptr addrspace(1) %p, i32 %n, ptr byval(i32) %s)
        !sycl_kernel_omit_args !{i1 1, i1 0, i1 1, i1 0, i1 0} {
      %generic = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
      %field = load i32, ptr %s
      call void @ping(ptr addrspace(4) noundef %generic, i32 signext %n, i32 %field)
      ret void
    }
    define internal void @ping(ptr addrspace(4) noundef %p, i32 signext %n, i32 %count) {
      %more = add i32 %count, 1
      call void @pong(i32 %more, ptr addrspace(4) %p, i32 %n)
      ret void
    }
    define internal void @pong(i32 %count, ptr addrspace(4) %p, i32 %n) {
      call void @ping(ptr addrspace(4) %p, i32 %n, i32 %count)
      store i32 %n, ptr addrspace(1) @sink
      ret void
    })");
  EXPECT_THAT(mask(), ElementsAre(1, 1, 1, 0, 1));
  EXPECT_THAT(text, HasSubstr("@k(i32 %n)"));
  EXPECT_THAT(text, HasSubstr("call void @ping(i32 signext %n)"));
  EXPECT_THAT(text, Not(HasSubstr("poison")));
}

TEST_F(DeadArguments, KeepsAllOfACycleThatEndsInAnEffect) {
  expectUnchanged(R"(
    define spir_kernel void @k(i32 %a, i32 %b) {
      call void @swap(i32 %a, i32 %b)
      ret void
    }
    define internal void @swap(i32 %a, i32 %b) {
      call void @swap(i32 %b, i32 %a)
      store i32 %a, ptr null
      call void @swap(i32 %b, i32 %a)
      ret void
    })");
}

TEST_F(DeadArguments, FollowsAResultToEveryCaller) {
  std::string common = R"(
    define spir_kernel void @k(i32 %a) {
      %r = call noundef i32 @same(i32 %a)
      ret void
    }
    define internal noundef i32 @same(i32 %a) { ret i32 %a })";
  EXPECT_THAT(run(common), Not(HasSubstr("noundef")));
  EXPECT_THAT(mask(), ElementsAre(1));
  expectUnchanged(common + R"(
    define i32 @user() {
      %r = call i32 @same(i32 1)
      ret i32 %r
    })");
}

TEST_F(DeadArguments, DoesNotLookIntoFunctionsThatOthersCanCallOrReplace) {
  for (std::string callee : {"declare void @f(i32)", "define void @f(i32 %a) { ret void }",
                             "define internal void @f(i32 %a) noinline optnone { ret void }",
                             "define internal void @f(i32 %a, ...) { ret void }",
                             "define internal void @f(i32 %a) { ret void } @t = global ptr @f"})
    expectUnchanged(callee + R"(
      define spir_kernel void @k(i32 %a) {
        call void @f(i32 %a)
        ret void
      })");
}

TEST_F(DeadArguments, UpdatesWhatDescribesTheKernel) {
  std::string text = run(R"(
    $k = comdat any
    @llvm.compiler.used = appending global [1 x ptr] [ptr @k], section "llvm.metadata"
    define weak_odr spir_kernel void @k(i32 %idle, ptr align 8 %p,
                                        ptr addrspace(3) "sycl-implicit-local-arg" %scratch) comdat
        !kernel_arg_name !{!"idle", !"p", !"scratch"} !reqd_work_group_size !{i32 4, i32 2, i32 1}
        !spirv.ParameterDecorations !{!{}, !"of p", !{}} !sycl_kernel_omit_args !{i1 0, i1 0} {
      store i32 0, ptr %p
      ret void
    }
    !spirv.ExecutionMode = !{!0}
    !0 = !{ptr @k, i32 4462, i32 32})");
  EXPECT_THAT(mask(), ElementsAre(1, 0));
  for (const char *part :
       {R"(@k(ptr align 8 %p, ptr addrspace(3) "sycl-implicit-local-arg" %scratch) comdat)",
        R"(!{!"p", !"scratch"})", R"(= !{!"of p", !)", "!{i32 4, i32 2, i32 1}", "[ptr @k]",
        "!{ptr @k, i32 4462, i32 32}"})
    EXPECT_THAT(text, HasSubstr(part));
}

TEST_F(DeadArguments, KnowsTheKernelsOfEveryTarget) {
  for (std::string convention : {"spir_kernel", "ptx_kernel", "amdgpu_kernel"}) {
    run("define " + convention + " void @k(i32 %idle) { ret void }");
    EXPECT_THAT(mask(), ElementsAre(1)) << convention;
  }
  // The reader would turn this annotation into a calling convention.
  image = parse("define void @k(i32 %idle) { ret void }");
  llvm::LLVMContext &context = image.module->getContext();
  image.module->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(
          context, {llvm::ConstantAsMetadata::get(image.module->getFunction("k")),
                    llvm::MDString::get(context, "kernel"), integerNode(context, 1)}));
  removeDeadArguments(image, options);
  EXPECT_THAT(mask(), ElementsAre(1));
  EXPECT_THAT(textOf(image), HasSubstr(R"(!{ptr @k, !"kernel", i32 1})"));
}

TEST_F(DeadArguments, RenumbersGridConstants) {
  EXPECT_THAT(run(R"(
    define ptx_kernel void @k(ptr byval(i32) %idle, ptr %out, ptr byval(i32) %in) {
      store ptr %in, ptr %out
      ret void
    }
    !nvvm.annotations = !{!0}
    !0 = !{ptr @k, !"grid_constant", !{i32 1, i32 3}})"),
              HasSubstr("= !{i32 2}"));
}

TEST_F(DeadArguments, LeavesAKernelAloneWhenAPreconditionFails) {
  for (std::string mark :
       {"sanitize_address", R"("sycl-nd-range-kernel"="1")", "!sycl_kernel_omit_args !{i1 0, i1 0}",
        "!sycl_kernel_omit_args !{i1 1}", "!kernel_arg_type !{}"})
    expectUnchanged("define spir_kernel void @k(i32 %idle) " + mark + " { ret void }");
  expectUnchanged(idleKernel + "@address = global ptr @k");
  expectUnchanged(idleKernel + "@__MsanKernelMetadata = global i32 0");
  expectUnchanged(idleKernel + "define spir_kernel void @k_with_offset(i32 %idle) { ret void }");
  expectUnchanged(idleKernel + R"(!nvvm.annotations = !{!0} !0 = !{ptr @k, !"sampler", i32 0})");

  options.defaultValueImages = true;
  expectUnchanged(
      R"(define spir_kernel void @k(i32 %idle, ptr "sycl-implicit-local-arg" %p) { ret void })");
}

TEST_F(DeadArguments, NeedsAMaskThatReachesTheRuntime) {
  expectUnchanged("target triple = \"native_cpu\"\n" + idleKernel);
  options.irOutputOnly = true;
  expectUnchanged(idleKernel);
  options = {};
  expectUnchanged(idleKernel);
}

} // namespace
} // namespace postlink::passes
