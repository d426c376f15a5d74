#include "client/launcher/chain_reader.h"

#include "client/toolchain/unbundle.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

bool readWrapper(const Job &wrap, DeviceLink &link) {
  if (!wrap.hasOnlyFlags({"o", "host", "kind", "target", "batch", "compile-opts", "link-opts",
                          "offload-compress", "offload-compression-level"}) ||
      wrap.values("target").size() != 1 || wrap.value("kind") != "sycl" ||
      !wrap.value("host").starts_with("x86_64-") || !wrap.value("host").ends_with("linux-gnu"))
    return false;
  link.wrapper = {wrap.value("target").str(), wrap.value("compile-opts").str(),
                  wrap.value("link-opts").str()};
  if (!wrap.has("offload-compress"))
    return true;
  constexpr int usualLevel = 10;
  StringRef level = wrap.value("offload-compression-level");
  link.compressionLevel = usualLevel;
  return level.empty() || !level.getAsInteger(10, *link.compressionLevel);
}

} // namespace

const Job *ChainReader::producer(StringRef file, JobKind kind) const {
  const Job *job = graph_.producerOf(file);
  return job != nullptr && job->kind() == kind ? job : nullptr;
}

// Under -fno-sycl-rdc, the tables of an archive's members are made one by one and then merged.
StringRef ChainReader::throughMerges(StringRef table) const {
  const Job *merge = producer(table, JobKind::TransformTable);
  return merge != nullptr && merge->value("merge") == "0" && merge->operands().size() == 1
             ? merge->operands().front()
             : table;
}

const Job *ChainReader::wrapperBehind(const Job &compile) const {
  SmallVector<StringRef, 4> inputs = graph_.inputsOf(compile);
  bool makesObject = compile.has("c") || compile.has("emit-obj");
  return makesObject && inputs.size() == 1 && !compile.isForEach()
             ? producer(inputs.front(), JobKind::Wrap)
             : nullptr;
}

const Job *ChainReader::postLinkBehind(const Job &compile) const {
  const Job *wrap = wrapperBehind(compile);
  const Job *replace =
      wrap != nullptr ? producer(wrap->arguments.back(), JobKind::TransformTable) : nullptr;
  if (replace == nullptr || !replace->hasOnlyFlags({"replace", "o"}) ||
      replace->value("replace") != "Code,Code" || replace->operands().size() != 2)
    return nullptr;
  return producer(throughMerges(replace->operands().front()), JobKind::PostLink);
}

bool ChainReader::readBackends(StringRef list, const Job &postLink, DeviceLink &link) const {
  while (const Job *each = producer(list, JobKind::Backend)) {
    std::optional<v1::Backend> backend = describeDriverBackend(
        each->command(), each->value("in-replace"), each->value("out-replace"), settings_);
    if (!backend || each->values("in-file-list").size() != 1)
      return false;
    link.backends.insert(link.backends.begin(), std::move(*backend));
    list = each->value("in-file-list");
  }
  const Job *extract = producer(throughMerges(list), JobKind::TransformTable);
  return extract != nullptr && extract->hasOnlyFlags({"extract", "drop_titles", "o"}) &&
         extract->value("extract") == "Code" && extract->operands().size() == 1 &&
         graph_.producerOf(extract->operands().front()) == &postLink;
}

Expected<std::optional<DeviceLink>> ChainReader::readWholeChain(const Job &compile) {
  const Job *postLink = postLinkBehind(compile);
  if (postLink == nullptr)
    return std::nullopt;
  const Job &wrap = *wrapperBehind(compile);
  DeviceLink tail{.objectPath = compile.value("o").str()};
  if (!readWrapper(wrap, tail) ||
      !readBackends(graph_.producerOf(wrap.arguments.back())->operands().back(), *postLink, tail))
    return std::nullopt;

  Expected<DeviceLink> head = readUpTo(*postLink);
  if (!head)
    return head.takeError();
  const TableLayout &layout = head->flags.layout;
  if (layout.tables.size() != 1 || !layout.withProperties || !layout.withSymbols)
    return std::nullopt;
  tail.programs = std::move(head->programs);
  tail.flags = std::move(head->flags);
  return tail;
}

Expected<DeviceLink> ChainReader::readUpTo(const Job &postLink) {
  DeviceLink link;
  if (Error error = parsePostLinkFlags(postLink.command()).moveInto(link.flags))
    return error;
  if (Error error = modulesIn(link.flags.input).moveInto(link.programs))
    return error;
  if (!postLink.isForEach() && link.programs.size() != 1)
    return unknownJob("sycl-post-link reads a list of files");
  return link;
}

// A file that is a list stands for one module per line.
Expected<ChainReader::Modules> ChainReader::modulesIn(StringRef file) {
  const Job *job = graph_.producerOf(file);
  switch (job != nullptr ? job->kind() : JobKind::Other) {
  case JobKind::Link:
    return linked(*job);
  case JobKind::TransformTable:
    if (job->value("replace") != "0,0" || job->operands().size() != 2)
      return unknownJob("file-table-tform makes a list of modules");
    return modulesIn(job->operands().back());
  case JobKind::ReadSpirv: {
    // What is no bitcode is SPIR-V, which only the real tool can read.
    Expected<Modules> modules = modulesIn(job->operands().front());
    if (!modules || all_of(*modules, [](const ModuleTree &module) {
          return module.bytes.empty() || identify_magic(module.bytes) == file_magic::bitcode;
        }))
      return modules;
    return readFromDisk(file, job->isForEach());
  }
  case JobKind::Unbundle:
    if (std::optional<Modules> modules = unbundled(*job, file))
      return std::move(*modules);
    return readFromDisk(file, job->value("type") == "aoo");
  default:
    return readFromDisk(file, job != nullptr && job->isForEach());
  }
}

Expected<ChainReader::Modules> ChainReader::linked(const Job &link) {
  if (!link.hasOnlyFlags({"o", "only-needed", "suppress-warnings"}))
    return unknownJob("llvm-link has a flag that postlink does not know");
  ModuleTree tree{.onlyNeeded = link.has("only-needed")};
  Modules each;
  for (StringRef operand : link.operands()) {
    bool varies = link.isForEach() && operand == link.value("in-replace");
    operand.consume_front("@");
    Expected<Modules> modules = modulesIn(operand);
    if (!modules)
      return modules;
    if (varies && !tree.children.empty())
      return unknownJob("llvm-link is repeated over its libraries");
    std::ranges::move(*modules, std::back_inserter(varies ? each : tree.children));
  }
  if (!link.isForEach())
    return Modules{std::move(tree)};

  for (ModuleTree &member : each) {
    ModuleTree whole = tree;
    whole.children.insert(whole.children.begin(), std::move(member));
    member = std::move(whole);
  }
  return each;
}

// Nothing if only the real bundler can tell.
std::optional<ChainReader::Modules> ChainReader::unbundled(const Job &unbundle, StringRef file) {
  std::string input = unbundle.value("input").str();
  auto found =
      graph_.producerOf(input) == nullptr ? unbundledCode(unbundle, file, objects_) : std::nullopt;
  if (!found)
    return std::nullopt;
  Modules modules;
  for (const DeviceCode &code : *found)
    modules.push_back({code.owner, code.bytes});
  return modules.empty() && unbundle.value("type") != "aoo" ? Modules{{input}} : modules;
}

Expected<ChainReader::Modules> ChainReader::readFromDisk(StringRef file, bool isList) {
  if (Error error = makeFile_(file))
    return error;
  std::vector<std::string> paths{file.str()};
  if (isList)
    if (Error error = readFileList(file.str()).moveInto(paths))
      return error;

  Modules modules;
  for (const std::string &path : paths) {
    Expected<const ScannedFile &> scanned = objects_.scan(path);
    if (!scanned)
      return scanned.takeError();
    // A source's bitcode is named after the source, which a message should name.
    const Job *job = graph_.producerOf(path);
    modules.push_back(
        {job != nullptr && job->has("cc1") ? job->arguments.back() : path, scanned->bytes});
  }
  return modules;
}

} // namespace postlink::client
