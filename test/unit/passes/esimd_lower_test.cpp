#include "passes/esimd/lower.h"
#include "passes/esimd/template_arguments.h"
#include "test/unit/passes/ir.h"

namespace postlink::passes::esimd {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string declarations = R"(
declare void @_Z16__esimd_slm_initj(i32)
declare i32 @_Z17__esimd_slm_allocj(i32)
declare void @_Z16__esimd_slm_freej(i32)
declare void @_Z21__esimd_nbarrier_inith(i8)
declare i8 @_Z30__esimd_named_barrier_allocateh(i8)
declare void @first(i32)
declare void @second(i32)
)";

class EsimdLowering : public IrTest {
protected:
  // The lowered text, or the error.
  std::string lowered(const std::string &body, const std::string &others = "",
                      const Options &options = {}) {
    Image image = parse(declarations + others +
                        "\ndefine spir_kernel void @k(i32 %n, i1 %c) !sycl_explicit_simd !{} {\n" +
                        body + "\nret void\n}");
    if (llvm::Error error = lower(*image.module, options))
      return "error: " + toString(std::move(error));
    return textOf(image);
  }
};

TEST(EsimdTemplateArguments, CountTypesAndReadEveryKindOfLiteral) {
  // f<pair<int, int>, -5, true, (hint)2, (unsigned char)200, 64ul>
  TemplateArguments arguments("_Z1fI4pairIiiELin5ELb1EL4hint2ELh200ELm64EEvv");
  EXPECT_EQ(arguments.at(0), std::nullopt);
  EXPECT_EQ(arguments.at(1), -5);
  EXPECT_EQ(arguments.at(2), 1);
  EXPECT_EQ(arguments.at(3), 2);
  EXPECT_EQ(arguments.at(4), 200);
  EXPECT_EQ(arguments.at(5), 64);
  EXPECT_EQ(arguments.at(6), std::nullopt);
  EXPECT_EQ(TemplateArguments("_Z99").at(0), std::nullopt);
}

TEST_F(EsimdLowering, AllocatorInACalleeFollowsItsDeepestCaller) {
  std::string callee = R"(
define void @callee() noinline {
  %a = call i32 @_Z17__esimd_slm_allocj(i32 8)
  call void @second(i32 %a)
  call void @_Z16__esimd_slm_freej(i32 %a)
  ret void
})";
  EXPECT_THAT(lowered(R"(
  call void @_Z16__esimd_slm_initj(i32 100)
  call void @callee()
  %a = call i32 @_Z17__esimd_slm_allocj(i32 20)
  call void @first(i32 %a)
  call void @callee()
  call void @_Z16__esimd_slm_freej(i32 %a))",
                      callee),
              AllOf(HasSubstr("@first(i32 100)"), HasSubstr("@second(i32 120)"),
                    HasSubstr(R"("VCSLMSize"="128")")));
}

TEST_F(EsimdLowering, AllocatorInABranchDoesNotOverlapTheOneAroundIt) {
  EXPECT_THAT(lowered(R"(
  %outer = call i32 @_Z17__esimd_slm_allocj(i32 64)
  br i1 %c, label %branch, label %end
branch:
  %inner = call i32 @_Z17__esimd_slm_allocj(i32 32)
  call void @first(i32 %inner)
  call void @_Z16__esimd_slm_freej(i32 %inner)
  br label %end
end:
  call void @_Z16__esimd_slm_freej(i32 %outer))"),
              AllOf(HasSubstr("@first(i32 64)"), HasSubstr(R"("VCSLMSize"="96")")));
}

TEST_F(EsimdLowering, RejectsSlmThatCannotBeLaidOut) {
  const std::string init = "call void @_Z16__esimd_slm_initj(i32 4)\n";
  const std::string allocation = "call i32 @_Z17__esimd_slm_allocj(i32 4)\n";
  EXPECT_EQ(lowered(init + init),
            "error: cannot lay out the shared local memory of 'k': it reaches 2 slm_init calls; "
            "keep one, and use slm_allocator for the rest");
  EXPECT_THAT(lowered(allocation + init), HasSubstr("slm_init comes after an slm_allocator"));
  EXPECT_THAT(lowered("call i32 @_Z17__esimd_slm_allocj(i32 %n)"), HasSubstr("not a constant"));
  EXPECT_THAT(lowered("call void @_Z16__esimd_slm_initj(i32 %n)\n" + allocation),
              HasSubstr("slm_init of unknown size"));
  EXPECT_THAT(lowered(allocation + "%f = inttoptr i32 %n to ptr\ncall void %f()"),
              HasSubstr("indirect call"));
  EXPECT_THAT(lowered("", "define void @alone() {\n" + init + "ret void\n}"),
              HasSubstr("'alone': no ESIMD kernel in the image reaches its slm_init"));
  EXPECT_THAT(lowered("", "@pointer = global ptr @_Z16__esimd_slm_initj"),
              HasSubstr("the address of slm_init is taken"));
  EXPECT_THAT(lowered("", "define spir_kernel void @local(i32 %n, ptr addrspace(3) %p) "
                          "!sycl_explicit_simd !{} !kernel_arg_accessor_ptr !{i1 0, i1 1} {\n" +
                              init + "ret void\n}"),
              HasSubstr("'local': slm_init would overlap the local_accessor in parameter 1"));
}

TEST_F(EsimdLowering, AllocatedBarriersFollowTheInitialOnes) {
  EXPECT_THAT(lowered(R"(
  %id = call i8 @_Z30__esimd_named_barrier_allocateh(i8 3)
  call void @_Z21__esimd_nbarrier_inith(i8 2)
  %wide = zext i8 %id to i32
  call void @first(i32 %wide))"),
              AllOf(HasSubstr("@first(i32 2)"), HasSubstr(R"("VCNamedBarrierCount"="5")")));
  EXPECT_THAT(lowered("%b = trunc i32 %n to i8\ncall void @_Z21__esimd_nbarrier_inith(i8 %b)"),
              HasSubstr("named barriers in 'k' is not a constant"));
}

TEST_F(EsimdLowering, MalformedCallsAreErrors) {
  for (std::string name : {"_Z16__esimd_rdregionv", "_Z13__esimd_vloadv", "_Z11__esimd_anyv",
                           "_Z19__esimd_svm_atomic0v", "_Z17__esimd_pack_maskv"})
    EXPECT_THAT(lowered("call i32 @" + name + "()", "declare i32 @" + name + "()"),
                HasSubstr("error: unexpected arguments for the ESIMD intrinsic " + name));
}

TEST_F(EsimdLowering, AVectorGlobalKeepsItsValue) {
  EXPECT_THAT(lowered("%v = load i32, ptr @table\ncall void @first(i32 %v)",
                      "@table = global { <2 x i32> } { <2 x i32> <i32 1, i32 2> }"),
              HasSubstr("@table = global <2 x i32> <i32 1, i32 2>"));
}

TEST_F(EsimdLowering, DebuggingInlinesOnlyWhatTouchesARegisterThroughAPointer) {
  std::string functions = R"(
@register = global { <2 x i32> } zeroinitializer "genx_volatile"
define internal void @indirect(ptr %p) noinline optnone {
  store <2 x i32> splat (i32 1), ptr %p
  ret void
}
define internal void @direct() noinline optnone {
  store <2 x i32> splat (i32 2), ptr @register
  ret void
}
define internal void @plain() {
  ret void
})";
  std::string body = "call void @indirect(ptr @register)\ncall void @direct()\ncall void @plain()";
  EXPECT_THAT(lowered(body, functions, {.splitEsimd = true, .esimdKeepsFunctions = true}),
              AllOf(Not(HasSubstr("@indirect")), HasSubstr("call void @direct()"),
                    HasSubstr("call void @plain()"),
                    HasSubstr("@llvm.genx.vstore.v2i32.p0(<2 x i32> splat (i32 1)"),
                    HasSubstr("@llvm.genx.vstore.v2i32.p0(<2 x i32> splat (i32 2)")));
  EXPECT_THAT(lowered(body, functions, {.splitEsimd = true}), Not(HasSubstr("call void @direct")));
}

} // namespace
} // namespace postlink::passes::esimd
