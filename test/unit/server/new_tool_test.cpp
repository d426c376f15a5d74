// A tool that the product does not know needs only a descriptor to be run and cached, with any
// number of inputs and outputs. The tool here is `sort`, which merges its inputs.
#include "server/job/action_graph.h"

#include <gtest/gtest.h>
#include <llvm/Support/Program.h>

using namespace llvm;

namespace postlink::server {
namespace {

const ToolDescriptor sortDescriptor{
    .name = "sort", .inputExtension = ".txt", .outputExtension = ".txt"};

// Every input is in memory, and no image is sent.
class UnusedCaller final : public Caller {
  Error fetchInputs(ArrayRef<RequestedInput>, function_ref<void(cache::Blob)>) override {
    return makeDisconnectError();
  }
  Error sendImage(v1::Image, StringRef) override { return makeDisconnectError(); }
  void setProgress(uint32_t, uint32_t) override {}
  bool isDisconnected() override { return false; }
};

class NewToolTest : public testing::Test {
protected:
  // Sorts each text, and merges the results: three actions, of which the last has two producers.
  std::string sortAndMerge(const std::string &first, const std::string &second) {
    v1::Job job;
    UnusedCaller caller;
    JobContext context(job, services_, caller, Role::Owner);
    ActionGraph graph(context, ActionGraph::HitPolicy::RequireBlobs);
    std::vector<ActionGraph::Edge> edges;
    for (const std::string &text : {first, second}) {
      Action action = makeSortAction(1);
      action.inputs.push_back(cache::Blob::of(text));
      edges.push_back({graph.addAction(action, makeStep(sortDescriptor.stage, 0),
                                       [](const ActionResult &) { return Error::success(); })});
    }
    std::string merged;
    graph.addAction(
        makeSortAction(2), makeStep(sortDescriptor.stage, 0),
        [&](const ActionResult &result) {
          merged = result.failure ? result.failure->message() : *result.outputs.front().bytes;
          return Error::success();
        },
        edges);
    cantFail(graph.run());
    return merged;
  }

  uint64_t takeRunCount() { return store_.counters(/*thenZero=*/true)["tool_runs"]; }

private:
  Action makeSortAction(uint32_t inputCount) {
    google::protobuf::RepeatedPtrField<v1::Argument> arguments;
    arguments.Add()->set_text("-o");
    arguments.Add()->set_file(v1::Argument::FILE_OUTPUT);
    for (uint32_t index = 0; index < inputCount; ++index) {
      v1::Argument &input = *arguments.Add();
      input.set_file(v1::Argument::FILE_INPUT);
      input.set_index(index);
    }
    ToolLocation location{&sortDescriptor, sys::findProgramByName("sort").get()};
    return Action::forTool(
        cantFail(ToolContext::create(location, arguments, nullptr, fingerprints_)), "");
  }

  TemporaryDirectory directory_ = cantFail(TemporaryDirectory::createIn(testing::TempDir()));
  cache::Store store_{directory_.path(), uint64_t{1} << 30};
  ActionCache cache_{store_, nullptr};
  InFlightActions inFlightActions_{cache_};
  Fingerprints fingerprints_{store_};
  ListedToolchains toolchains_{fingerprints_};
  RemoteClients remoteClients_{store_};
  Scheduler scheduler_{{.jobs = 2, .memory = uint64_t{1} << 30}};
  Services services_{store_,        cache_,      inFlightActions_, scheduler_,
                     fingerprints_, toolchains_, remoteClients_};
};

TEST_F(NewToolTest, OnlyTheActionsWhoseInputsChangedRunAgain) {
  EXPECT_EQ(sortAndMerge("c\na\n", "d\nb\n"), "a\nb\nc\nd\n");
  EXPECT_EQ(takeRunCount(), 3);
  EXPECT_EQ(sortAndMerge("c\na\n", "d\nb\n"), "a\nb\nc\nd\n");
  EXPECT_EQ(takeRunCount(), 0);
  EXPECT_EQ(sortAndMerge("c\na\n", "e\nb\n"), "a\nb\nc\ne\n");
  EXPECT_EQ(takeRunCount(), 2);
  // The edit does not change the first action's output, so the merge hits.
  EXPECT_EQ(sortAndMerge("a\nc\n", "e\nb\n"), "a\nb\nc\ne\n");
  EXPECT_EQ(takeRunCount(), 1);
}

} // namespace
} // namespace postlink::server
