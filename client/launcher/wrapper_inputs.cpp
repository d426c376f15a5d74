#include "client/launcher/wrapper_inputs.h"

#include "client/formats/replace_file.h"
#include "client/link/device_link.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Object/OffloadBinary.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

constexpr StringLiteral syclPrefix = "sycl-";

// Of a target with no device after it.
bool isPlainTriple(StringRef target) { return target.count('-') == 3; }

// As the wrapper presents a bundle to itself: with a triple and no device.
std::string toOffloadBinary(const DeviceCode &code) {
  object::OffloadBinary::OffloadingImage image{};
  image.TheImageKind = object::IMG_Bitcode;
  image.TheOffloadKind = object::OFK_SYCL;
  image.StringData["triple"] = StringRef(code.target).drop_front(syclPrefix.size());
  image.Image = MemoryBuffer::getMemBuffer(code.bytes, "", /*RequiresNullTerminator=*/false);
  return std::string(object::OffloadBinary::write(image));
}

// Each member is a name and its content.
Error writeStubArchive(const std::string &path,
                       ArrayRef<std::pair<std::string, std::string>> members) {
  auto archive = writeArchiveToBuffer(
      map_to_vector(members,
                    [](const auto &member) {
                      return NewArchiveMember(MemoryBufferRef(member.second, member.first));
                    }),
      SymtabWritingMode::NoSymtab, object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false);
  return archive ? replaceFile(path, (*archive)->getBuffer()) : archive.takeError();
}

// The dry run names a module STEM-TRIPLE-DEVICE-RANDOM.bc. The device may be "generic" or empty.
StringRef getModuleName(StringRef path) {
  StringRef name = sys::path::stem(path).rsplit('-').first;
  name.consume_back("generic");
  return name.rtrim('-');
}

} // namespace

Error WrapperInputs::addInput(const std::string &argument, const std::string &path,
                              bool isWholeArchive, ObjectReader &objects, Scratch &scratch) {
  Expected<const ScannedFile &> file = objects.scan(path);
  if (!file)
    return unknownJob(toString(file.takeError()));
  bool isArchive = file->kind == FileKind::Archive;
  std::string stubPath = scratch.newFile(isArchive ? "-stub.a" : "-stub.o");
  std::vector<std::pair<std::string, std::string>> members;
  bool hasNewFormat = any_of(file->code, std::mem_fn(&DeviceCode::isFromNewDriver));
  for (const DeviceCode &code : file->code) {
    // The wrapper looks for bundles only in a file without code of its own format.
    if (hasNewFormat && !code.isFromNewDriver)
      continue;
    if (!code.target.starts_with("sycl-spir") ||
        (!code.isFromNewDriver && !isPlainTriple(code.target)))
      return unknownJob(code.owner + " holds code for " + code.target);
    if (identify_magic(code.bytes) != file_magic::bitcode)
      return unknownJob(code.owner + " holds device code that is not bitcode");
    std::string name = code.fileName;
    if (!code.isFromNewDriver) {
      name = isArchive ? std::to_string(candidates_.size()) + "-stub-member.o" : stubPath;
      members.emplace_back(name, toOffloadBinary(code));
    }
    candidates_.push_back({&code, sys::path::stem(name).str(), isArchive && !isWholeArchive});
  }

  auto targets = map_to_vector(file->code, std::mem_fn(&DeviceCode::target));
  if (firstObjectTargets_.empty())
    firstObjectTargets_.assign(targets.begin(), targets.end());
  usesFirstObjectOnly_ &=
      !file->hasOpaqueMembers && identify_magic(file->bytes) != file_magic::bitcode &&
      (targets.empty() ||
       (!isArchive && all_of(file->code, std::mem_fn(&DeviceCode::isFromNewDriver)) &&
        equal(targets, firstObjectTargets_)));

  if (members.empty() || isArchive)
    dryRunArguments_.push_back(argument);
  if (members.empty())
    return Error::success();
  dryRunArguments_.push_back(stubPath);
  if (isArchive) {
    archivesWithStubs_.push_back(path);
    return writeStubArchive(stubPath, members);
  }
  return replaceFile(stubPath, [&](raw_ostream &out) {
    for (const std::string &binary : make_second_range(members))
      out << binary;
  });
}

Expected<WrapperInputs> WrapperInputs::find(const LinkerCommand &linker,
                                            StringRef toolchainLibraryDirectory,
                                            ObjectReader &objects, Scratch &scratch) {
  WrapperInputs inputs;
  inputs.usesFirstObjectOnly_ = linker.hasOnlyKnownFlags;
  std::string output = scratch.newFile("-dry-run");
  bool isWholeArchive = false;
  for (auto [index, argument] : drop_begin(enumerate(linker.arguments))) {
    if (StringRef name = StringRef(argument).ltrim('-');
        argument.starts_with("-") && name.ends_with("whole-archive"))
      isWholeArchive = name == "whole-archive";
    // The wrapper takes the value of a flag that it does not know for an input too.
    std::string path = argument.starts_with("-l") ? linker.findStaticLibrary(index) : argument;
    if (index == linker.outputIndex)
      inputs.dryRunArguments_.push_back(output);
    else if (!sys::fs::is_regular_file(path) || isHostRuntime(path, toolchainLibraryDirectory))
      inputs.dryRunArguments_.push_back(argument);
    else if (Error error = inputs.addInput(argument, path, isWholeArchive, objects, scratch))
      return error;
  }

  // Code for one device may be linked with other code of its triple.
  const std::vector<std::string> &targets = inputs.firstObjectTargets_;
  inputs.usesFirstObjectOnly_ &= targets.size() <= 1 || all_of(targets, isPlainTriple);
  // Objects of a partial link hold a target several times.
  inputs.usesFirstObjectOnly_ &=
      all_of(targets, [&](const std::string &target) { return count(targets, target) == 1; });
  if (inputs.usesFirstObjectOnly_) {
    inputs.dryRunArguments_ = {"-o", output};
    if (!inputs.candidates_.empty())
      inputs.dryRunArguments_.push_back(inputs.candidates_.front().code->owner);
  }
  // The wrapper's order.
  std::ranges::stable_partition(inputs.candidates_, std::not_fn(&Candidate::isLazy));
  return inputs;
}

bool WrapperInputs::hasStubFor(StringRef archive) const {
  return any_of(archivesWithStubs_,
                [&](StringRef path) { return sys::fs::equivalent(path, archive); });
}

Expected<std::vector<const DeviceCode *>>
WrapperInputs::identify(ArrayRef<std::string> paths) const {
  StringMap<std::vector<const Candidate *>> unmatched;
  for (const Candidate &candidate : reverse(candidates_))
    unmatched[candidate.stem + "-" + candidate.code->target.substr(syclPrefix.size())].push_back(
        &candidate);

  // Modules of one name are matched in their order.
  std::vector<const DeviceCode *> selected;
  for (const std::string &path : paths) {
    std::vector<const Candidate *> &sameName = unmatched[getModuleName(path)];
    if (sameName.empty())
      return unknownJob("cannot tell where " + path + " comes from");
    selected.push_back(sameName.back()->code);
    sameName.pop_back();
  }

  if (usesFirstObjectOnly_) {
    std::string target = selected.front()->target;
    selected.clear();
    for (const Candidate &candidate : candidates_)
      if (candidate.code->target == target)
        selected.push_back(candidate.code);
    return selected;
  }
  // That order is certain only if no other module of the name is left out.
  for (const std::string &path : paths)
    for (const Candidate *omitted : unmatched[getModuleName(path)])
      if (none_of(selected,
                  [&](const DeviceCode *code) { return code->bytes == omitted->code->bytes; }))
        return unknownJob("two inputs with device code are named " + omitted->code->fileName);
  return selected;
}

} // namespace postlink::client
