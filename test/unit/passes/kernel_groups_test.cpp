#include "passes/plan/kernel_groups.h"

#include "passes/load/workspace.h"
#include "passes/plan/plan.h"
#include "passes/summarize/summarize.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace postlink::passes {
namespace {

using testing::HasSubstr;
using NamedGroups = std::set<std::set<std::string>>;

constexpr uint32_t maxGroupSize = 4;

NamedGroups groupByName(const std::vector<Symbol> &kernels) {
  NamedGroups groups;
  auto pointers = llvm::to_vector(llvm::make_pointer_range(kernels));
  for (const std::vector<uint32_t> &group : groupKernels(pointers, maxGroupSize)) {
    std::set<std::string> names;
    for (uint32_t index : group)
      names.insert(kernels[index].name);
    groups.insert(names);
  }
  return groups;
}

class KernelGroups : public testing::TestWithParam<unsigned> {
protected:
  // One in ten is large.
  uint64_t drawSize() { return random_() % (minLargeKernelInstructions * 10 / 9); }
  Symbol drawKernel() { return {.name = "k" + std::to_string(random_()), .size = drawSize()}; }

  std::vector<Symbol> drawKernels() {
    std::vector<Symbol> kernels(200);
    std::ranges::generate(kernels, [&] { return drawKernel(); });
    return kernels;
  }

  std::mt19937_64 random_{GetParam()};
};

TEST_P(KernelGroups, EachKernelIsInOneBoundedGroup) {
  std::vector<Symbol> kernels = drawKernels();
  NamedGroups groups = groupByName(kernels);
  for (const Symbol &kernel : kernels) {
    auto owners = llvm::filter_to_vector(
        groups, [&](const std::set<std::string> &group) { return group.contains(kernel.name); });
    ASSERT_EQ(owners.size(), 1U);
    EXPECT_LE(owners.front().size(), kernel.size >= minLargeKernelInstructions ? 1 : maxGroupSize);
  }
  EXPECT_LT(groups.size(), kernels.size() / 2);
}

TEST_P(KernelGroups, MembershipIsIndependentOfKernelOrder) {
  std::vector<Symbol> kernels = drawKernels();
  NamedGroups expected = groupByName(kernels);
  std::ranges::shuffle(kernels, random_);
  EXPECT_EQ(groupByName(kernels), expected);
}

TEST_P(KernelGroups, AddingRemovingOrEditingAKernelChangesAtMostTwoGroups) {
  std::vector<Symbol> kernels = drawKernels();
  NamedGroups before = groupByName(kernels);
  for (unsigned step = 0; step < 300; ++step) {
    auto position = kernels.begin() + static_cast<ptrdiff_t>(random_() % kernels.size());
    std::string edited;
    if (step % 3 == 0) {
      kernels.insert(position, drawKernel());
    } else if (step % 3 == 1) {
      kernels.erase(position);
    } else {
      position->size = drawSize();
      edited = position->name;
    }
    NamedGroups after = groupByName(kernels);
    EXPECT_LE(llvm::count_if(after,
                             [&](const std::set<std::string> &group) {
                               return !before.contains(group) || group.contains(edited);
                             }),
              2)
        << "at step " << step;
    before = std::move(after);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, KernelGroups, testing::Range(0U, 5U));

// Plans a file of two kernels, in groups of one. Each kernel runs `body`.
std::vector<PlannedImage> planImages(const std::string &declarations, const std::string &body,
                                     Options options = {}) {
  std::string text = "target triple = \"spir64_gen-unknown-unknown\"\n" + declarations +
                     "\nattributes #0 = { \"sycl-module-id\"=\"a.cpp\" }\n";
  for (const char *name : {"first", "second"})
    text += std::string("define spir_kernel void @") + name + "(ptr %p) #0 {\n" + body +
            "\nret void\n}\n";
  Workspace workspace;
  Source &source = llvm::cantFail(workspace.open({"a", [&] { return text; }}, ImageForm::AsLinked));
  Summary summary = llvm::cantFail(summarize(source, {}));
  options.split = SplitMode::Source;
  options.maxKernelGroupSize = 1;
  return llvm::cantFail(plan(summary, LinkTree{.input = 0}, options)).images;
}

std::string findObstacle(const std::string &declarations, const std::string &body,
                         const Options &options = {}) {
  std::vector<PlannedImage> images = planImages(declarations, body, options);
  EXPECT_EQ(images.size(), images.front().groupingObstacle.empty() ? 2U : 1U);
  return images.front().groupingObstacle;
}

std::string findVariableObstacle(const std::string &name, const std::string &definition,
                                 const std::string &addressSpace = "1") {
  return findObstacle("@" + name + " = internal addrspace(" + addressSpace + ") " + definition,
                      "load i32, ptr addrspace(" + addressSpace + ") @" + name);
}

TEST(GroupingObstacles, GroupsKnowTheirFileAndTheirImage) {
  std::vector<PlannedImage> images = planImages("", "");
  ASSERT_EQ(images.size(), 2U);
  EXPECT_EQ(images[1].sourceFile, "a.cpp");
  EXPECT_FALSE(images[0].continuesPrevious);
  EXPECT_TRUE(images[1].continuesPrevious);
}

TEST(GroupingObstacles, VariablesWithoutImageStateAreNone) {
  EXPECT_EQ(findVariableObstacle("v", "constant i32 1"), "");
  EXPECT_EQ(findVariableObstacle("v", "global i32 undef", "3"), "");
  EXPECT_EQ(findVariableObstacle("v", R"(global i32 0 "sycl-device-global-size"="4")"), "");
  EXPECT_EQ(findVariableObstacle("SPIR_AssertHappenedMem", "global i32 0"), "");
}

TEST(GroupingObstacles, VariablesWithImageState) {
  EXPECT_EQ(findVariableObstacle("v", "global i32 0"), "it has the mutable variable v");
  EXPECT_EQ(findVariableObstacle("v", R"(constant i32 0 "sycl-host-pipe")"),
            "it has the mutable variable v");
  EXPECT_THAT(findVariableObstacle(
                  "v", R"(global i32 0 "sycl-device-global-size"="4" "sycl-device-image-scope")"),
              HasSubstr("device_image_scope"));
  EXPECT_THAT(
      findObstacle("@__TsanKernelMetadata = appending addrspace(1) global [1 x i64] [i64 0]", ""),
      HasSubstr("sanitizer"));
  EXPECT_THAT(findObstacle("define void @__devicelib_assert_read() { ret void }",
                           "call void @__devicelib_assert_read()"),
              HasSubstr("failed asserts"));
}

TEST(GroupingObstacles, FunctionAddresses) {
  EXPECT_EQ(findObstacle("", "call void %p()"), "it has an indirect call in first");
  EXPECT_EQ(findObstacle(R"(define void @f() "referenced-indirectly" { ret void })",
                         "store ptr @f, ptr %p"),
            "it takes the address of f");
  EXPECT_THAT(findObstacle(R"(declare void @f() "indirectly-callable")", "store ptr @f, ptr %p"),
              HasSubstr("virtual"));
  EXPECT_THAT(findObstacle("declare void @_Z33__regcall3____builtin_invoke_simdv()",
                           "call void @_Z33__regcall3____builtin_invoke_simdv()"),
              HasSubstr("it calls invoke_simd"));
}

TEST(GroupingObstacles, ExportsAndImports) {
  std::string external = "define spir_func void @f() #0 { ret void }";
  EXPECT_EQ(findObstacle(external, ""), "it exports f");
  EXPECT_EQ(findObstacle(external, "call void @f()", {.onlyKernelsAreEntryPoints = true}), "");
  EXPECT_EQ(findObstacle("declare void @f()", "call void @f()"), "it imports f");
  EXPECT_THAT(findObstacle("declare void @__devicelib_ConvertFToBF16INTEL()",
                           "call void @__devicelib_ConvertFToBF16INTEL()"),
              HasSubstr("it imports"));
  EXPECT_THAT(findObstacle("", "", {.allowImageDependencies = true}), HasSubstr("dependencies"));
}

} // namespace
} // namespace postlink::passes
