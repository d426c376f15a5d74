#include "client/formats/property_file.h"
#include "client/formats/table_file.h"
#include "client/link/comparison.h"
#include "client/link/verify.h"
#include "client/toolchain/real_tools.h"
#include "proto/support/files.h"

#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

class PostLinkVerifier {
public:
  PostLinkVerifier(const Request &request, const PostLinkFlags &flags, Session &session,
                   VerificationReport &report)
      : request_(request), flags_(flags), session_(session), report_(report),
        link_(request.job().link()) {}

  Error run() {
    Expected<std::vector<TableRow>> rows = runToolchain();
    if (!rows)
      return rows.takeError();
    Expected<std::vector<v1::Image>> images = runDaemon();
    if (!images)
      return images.takeError();
    if (rows->size() != images->size())
      return createStringError("it makes " + Twine(rows->size()) + " images, and postlink " +
                               Twine(images->size()));

    std::vector<ModulePair> modules;
    for (auto [index, row, image] : enumerate(*rows, *images)) {
      std::string name = "image " + std::to_string(index);
      if (Error error = compareSideFiles(name, image, row))
        return error;
      Expected<std::string> bitcode = readFile(row.code);
      if (!bitcode)
        return bitcode.takeError();
      modules.push_back({name, std::move(*image.mutable_code()), std::move(*bitcode)});
    }
    return compareBitcode(modules,
                          link_.has_tree() ? v1::DeviceLink::COMPARISON_WITHOUT_DEBUG_INFO
                                           : v1::DeviceLink::COMPARISON_EXACT,
                          report_, session_);
  }

private:
  Error compareSideFiles(const std::string &name, const v1::Image &image, const TableRow &row) {
    auto normalize = [&](const std::string &properties) {
      return link_.has_tree() ? normalizeProperties(properties) : properties;
    };
    if (Error error =
            report_.compare(normalize(formatProperties(image.properties())),
                            normalize(expectedToOptional(readFile(row.properties)).value_or("")),
                            name + " has other properties"))
      return error;
    return report_.compare(formatSymbols(image),
                           expectedToOptional(readFile(row.symbols)).value_or(""),
                           name + " has other entry points");
  }

  Error runTool(StringRef name, Command arguments) {
    Expected<std::string> program =
        findTool(name, session_.settings(), sys::path::parent_path(flags_.program));
    if (!program)
      return program.takeError();
    arguments.insert(arguments.begin(), *program);
    return report_.runTool(std::move(arguments));
  }

  Expected<std::string> materialize(const v1::LinkTree &tree) {
    if (tree.children().empty())
      return report_.addFile("module.bc", request_.bytesOf(tree.input()));
    std::string path = report_.makePath("linked.bc");
    Command arguments{"--suppress-warnings", "-o", path};
    if (tree.only_needed())
      arguments.emplace_back("-only-needed");
    for (const v1::LinkTree &child : tree.children())
      if (Error error = materialize(child).moveInto(arguments.emplace_back()))
        return error;
    if (Error error = runTool("llvm-link", std::move(arguments)))
      return error;
    return path;
  }

  Expected<std::vector<TableRow>> runToolchain() {
    std::string tablePath = report_.makePath("stock.table");
    Command arguments = flags_.behaviour;
    arguments.insert(arguments.end(), {"-properties", "-symbols", "-o", tablePath});
    if (Error error = materialize(link_.tree()).moveInto(arguments.emplace_back()))
      return error;
    if (Error error = runTool("sycl-post-link", std::move(arguments)))
      return error;
    Expected<std::string> table = readFile(tablePath);
    if (!table)
      return table.takeError();
    return parseTable(*table);
  }

  // Without the back ends, and without the passes that DPC++ lacks.
  Expected<std::vector<v1::Image>> runDaemon() {
    Request plain = request_;
    v1::Job &job = plain.job();
    job.clear_backends();
    job.clear_compression_level();
    v1::Options &options = *job.mutable_link()->mutable_options();
    options.set_lto(v1::Options::LTO_OFF);
    options.clear_max_kernel_group_size();
    options.set_esimd_keeps_functions(false);
    options.set_native_cpu_properties(false);
    return plain.collect(session_);
  }

  const Request &request_;
  const PostLinkFlags &flags_;
  Session &session_;
  VerificationReport &report_;
  const v1::DeviceLink &link_;
};

} // namespace

Error verifyPostLink(const Request &request, const PostLinkFlags &flags, Session &session) {
  auto report = VerificationReport::create(session.settings());
  if (!report)
    return report.takeError();
  return (*report)->conclude(PostLinkVerifier(request, flags, session, **report).run());
}

} // namespace postlink::client
