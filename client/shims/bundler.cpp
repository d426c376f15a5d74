#include "client/shims/bundler.h"

#include "client/rpc/daemon_start.h"
#include "client/toolchain/real_tools.h"
#include "client/toolchain/unbundle.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ObjCopy/CommonConfig.h>
#include <llvm/ObjCopy/ELF/ELFConfig.h>
#include <llvm/ObjCopy/ELF/ELFObjcopy.h>
#include <llvm/Object/ELFObjectFile.h>

using namespace llvm;

namespace postlink::client {
namespace {

// The object without its bundles. Nothing unless those are as the compiler writes them.
std::optional<std::string> hostPartOf(StringRef bytes, StringRef hostTarget) {
  auto object = expectedToOptional(object::ELF64LEObjectFile::create({bytes, ""}));
  if (!object)
    return std::nullopt;
  objcopy::CommonConfig config;
  bool isItsOwnHostBundle = false;
  for (object::ELFSectionRef section : object->sections()) {
    StringRef name = expectedToOptional(section.getName()).value_or("");
    if (!name.starts_with(bundlePrefix))
      continue;
    if ((section.getFlags() & ELF::SHF_ALLOC) != 0)
      return std::nullopt;
    // One zero byte stands for the rest of the object.
    isItsOwnHostBundle |= name.drop_front(bundlePrefix.size()) == hostTarget &&
                          expectedToOptional(section.getContents()) == StringRef("\0", 1);
    cantFail(config.ToRemove.addMatcher(
        objcopy::NameOrPattern::create(name, objcopy::MatchStyle::Literal, nullptr)));
  }
  if (config.ToRemove.empty())
    return bytes.str();

  std::string stripped;
  raw_string_ostream out(stripped);
  if (!isItsOwnHostBundle ||
      errorToBool(objcopy::elf::executeObjcopyOnBinary(config, {}, *object, out)))
    return std::nullopt;
  return stripped;
}

bool takesAnObjectApart(const Job &job) {
  return job.kind() == JobKind::Unbundle && job.value("type") == "o" &&
         job.has("allow-missing-bundles") && job.values("input").size() == 1 &&
         job.values("targets").size() == 1 && job.operands().empty() &&
         job.hasOnlyFlags({"type", "targets", "input", "output", "unbundle",
                           "allow-missing-bundles", "base-temp-dir"});
}

// False leaves the job to the real tool, which then also words any error.
bool unbundle(const Job &job) {
  auto targets = to_vector(split(job.value("targets"), ','));
  SmallVector<StringRef, 2> outputs = job.values("output");
  if (outputs.size() < 2 || !targets.front().starts_with("host-") ||
      !all_of(outputs, isDriversTemporary))
    return false;

  ObjectReader objects;
  for (StringRef output : drop_begin(outputs)) {
    std::optional<std::vector<DeviceCode>> code = unbundledCode(job, output, objects);
    if (!code || writeFile(output.str(), code->empty() ? "" : code->front().bytes))
      return false;
  }
  std::optional<std::string> host =
      hostPartOf(cantFail(objects.scan(job.value("input").str())).bytes, targets.front());
  return host && !writeFile(outputs.front().str(), *host);
}

} // namespace

int bundlerShim(ArrayRef<std::string> arguments, const Settings &settings) {
  if (Job job{arguments}; takesAnObjectApart(job) && job.value("targets").contains(",sycl-")) {
    startAhead(settings);
    if (!settings.verify && unbundle(job))
      return 0;
  }
  return replaceWithTool(arguments, settings);
}

} // namespace postlink::client
