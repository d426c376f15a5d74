// postlink: the thin client. Under the name of one of DPC++'s tools, it stands in for that tool.

#include "client/commands/commands.h"
#include "client/formats/report.h"
#include "client/launcher/launcher.h"
#include "client/shims/backend.h"
#include "client/shims/bundler.h"
#include "client/shims/linker_wrapper.h"
#include "client/shims/post_link.h"
#include "client/toolchain/real_tools.h"
#include "client/toolchain/shim_environment.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>

#include <iostream>
#include <unistd.h>

using namespace postlink;

namespace {

int dispatch(llvm::ArrayRef<std::string> arguments) {
  llvm::StringRef name = llvm::sys::path::filename(arguments.front());
  bool isPostLink = name == "sycl-post-link";
  bool isBundler = name == "clang-offload-bundler";
  bool isLinkerWrapper = name == "clang-linker-wrapper";
  const ToolDescriptor *backend = findToolDescriptor(arguments.front());
  bool isShim = isPostLink || isBundler || isLinkerWrapper || backend != nullptr;
  if (!isShim)
    if (std::optional<int> code = client::runSubcommand(arguments.drop_front()))
      return *code;

  llvm::Expected<Settings> settings = loadSettings();
  if (!settings)
    return client::report(settings.takeError());
  if (!isShim)
    return client::launch(arguments.drop_front(), *settings);
  if (client::areShimsDisabled() || client::isCalledByOtherClang())
    return client::replaceWithTool(arguments, *settings);
  client::findMarkerDirectory(arguments);
  if (isPostLink)
    return client::postLinkShim(arguments, *settings);
  if (isBundler)
    return client::bundlerShim(arguments, *settings);
  if (isLinkerWrapper)
    return client::linkerWrapperShim(arguments, *settings);
  return client::backendShim(*backend, arguments, *settings);
}

} // namespace

int main(int argc, char **argv) {
  // Or a message would go into whichever file took the number of a closed stream.
  std::ignore = llvm::sys::Process::FixupStandardFileDescriptors();
  int code = 1;
  try {
    code = dispatch(std::vector<std::string>(argv, argv + argc));
  } catch (const std::exception &error) {
    client::report(llvm::createStringError(error.what()));
  }
  std::cout.flush();
  llvm::outs().flush();
  // Static destructors would take as long as a cached call.
  _exit(code == 0 && llvm::outs().has_error() ? 1 : code);
}
