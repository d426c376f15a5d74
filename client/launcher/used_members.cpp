#include "client/launcher/used_members.h"

#include "client/launcher/driver.h"
#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::client {
namespace {

// None if one cannot be read.
std::vector<std::string> contentsOf(ArrayRef<StringRef> paths) {
  std::vector<std::string> contents;
  for (StringRef path : paths)
    if (errorToBool(readFile(path).moveInto(contents.emplace_back())))
      return {};
  return contents;
}

} // namespace

std::optional<UsedMembers> UsedMembers::in(const JobGraph &graph, Scratch &scratch,
                                           const Settings &settings) {
  auto listers = to_vector(make_filter_range(make_pointer_range(graph.jobs()), [](const Job *job) {
    return job->kind() == JobKind::Dependencies;
  }));
  if (listers.size() != 1 || !maySpeculate(graph.jobs(), settings) ||
      !canStageOutput(graph.jobs().back()))
    return std::nullopt;
  const Job &lister = *listers.front();
  const Job *firstLink = graph.producerOf(lister.arguments.back());
  if (firstLink == nullptr || !graph.inputsOf(*firstLink).empty() ||
      firstLink->arguments.front() != graph.jobs().back().arguments.front())
    return std::nullopt;

  UsedMembers members(graph, lister, scratch);
  Command key = withoutRandomNames(graph.jobs(), scratch.path());
  for (size_t count = graph.outputsOf(lister).size(); count != 0; --count) {
    key.emplace_back("a list");
    members.entries_.emplace_back(settings.dir, key);
  }
  return members;
}

const Job *UsedMembers::predict(Speculation &speculation) const {
  Lists lists;
  for (auto [entry, path] : zip(entries_, graph_.outputsOf(lister_))) {
    std::optional<std::string> list = entry.read();
    if (!list || writeFile(path.str(), *list))
      return nullptr;
    lists.push_back(std::move(*list));
  }
  speculation.validateLater(
      [this, lists](StringRef stagedProgram) { return validate(lists, stagedProgram); });
  return &lister_;
}

bool UsedMembers::runQuietly(const Command &command) const {
  auto status = expectedToOptional(scratch_.run(command, "/dev/null", "/dev/null"));
  return status && status->succeeded();
}

UsedMembers::Lists UsedMembers::listsOf(StringRef program) const {
  // Into new files, since the link may still be reading the predicted ones.
  Command paths;
  std::generate_n(std::back_inserter(paths), entries_.size(),
                  [&] { return scratch_.newFile(".bc"); });
  Command command = lister_.arguments;
  for (std::string &argument : command)
    if (argument.starts_with("-outputs="))
      argument = "-outputs=" + join(paths, ",");
  command.back() = program.starts_with("-") ? "./" + program.str() : program.str();
  return runQuietly(command) ? contentsOf(to_vector_of<StringRef>(paths)) : Lists();
}

Validation UsedMembers::validate(const Lists &predicted, StringRef stagedProgram) const {
  Lists lists;
  if (!stagedProgram.empty())
    lists = listsOf(stagedProgram);
  else if (runQuietly(graph_.producerOf(lister_.arguments.back())->arguments))
    lists = listsOf(lister_.arguments.back());
  if (lists == predicted)
    return Validation::Passed;
  return store(lists) || entries_.front().remove() ? Validation::Corrected
                                                   : Validation::Uncorrected;
}

bool UsedMembers::store(const Lists &lists) const {
  return !lists.empty() && all_of(zip(entries_, lists), [](auto pair) {
    return std::get<0>(pair).write(std::get<1>(pair));
  });
}

void UsedMembers::remember() const {
  // With some flags or linkers, the real program may not hold the same list after all.
  if (Lists lists = contentsOf(graph_.outputsOf(lister_));
      lists == listsOf(graph_.jobs().back().value("o")))
    store(lists);
}

} // namespace postlink::client
