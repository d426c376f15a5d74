#include "client/commands/inspect/load.h"

#include "client/formats/device_code.h"
#include "client/formats/linked_program.h"
#include "client/formats/property_file.h"
#include "client/formats/table_file.h"
#include "client/rpc/request.h"
#include "proto/support/files.h"
#include "proto/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

using Images = std::vector<InspectedImage>;

Error inFile(StringRef path, Error error) {
  return createStringError(path + ": " + toString(std::move(error)));
}

Error readProperties(const std::string &path, v1::Image &image) {
  Expected<std::string> text = readFile(path);
  if (!text)
    return text.takeError();
  if (Error error = parseProperties(*text).moveInto(*image.mutable_properties()))
    return inFile(path, std::move(error));
  return Error::success();
}

Expected<Images> fromTable(const std::string &path, StringRef text) {
  Expected<std::vector<TableRow>> rows = parseTable(text);
  if (!rows)
    return inFile(path, rows.takeError());
  // A row's paths are as they were where the table was made, and its files stand beside it.
  auto locate = [&](const std::string &file) {
    std::string beside = pathIn(sys::path::parent_path(path), sys::path::filename(file));
    return sys::fs::exists(beside) ? beside : file;
  };

  Images images;
  for (const TableRow &row : *rows) {
    InspectedImage &one = images.emplace_back(InspectedImage{locate(row.code)});
    if (std::error_code code = sys::fs::file_size(one.origin, one.size.emplace()))
      return fileError("read", one.origin, code);
    if (!row.properties.empty())
      if (Error error = readProperties(locate(row.properties), one.image))
        return error;
    Expected<std::string> symbols =
        row.symbols.empty() ? Expected<std::string>("") : readFile(locate(row.symbols));
    if (!symbols)
      return symbols.takeError();
    SmallVector<StringRef, 0> names;
    SplitString(*symbols, names, "\r\n");
    for (StringRef name : names)
      one.image.add_entry_points(name.str());
  }
  return images;
}

// The parser's complaint about any other file would quote its first line, however long.
bool mayBeTextualIr(StringRef path, StringRef text) {
  return path.ends_with(".ll") || text.starts_with("; ModuleID") || text.contains("target triple");
}

// As the one image that the module would give.
Error addModule(const std::string &name, StringRef bytes, Session &session, Images &images) {
  Request request;
  request.addInput(name, bytes);
  v1::Options &options = *request.job().mutable_link()->mutable_options();
  options.set_spec_constants(v1::Options::SPEC_CONSTANTS_NATIVE);
  options.set_emit_only_kernels_as_entry_points(true);
  options.set_device_globals(true);
  options.set_emit_param_info(true);
  options.set_emit_program_metadata(true);
  options.set_emit_imported_symbols(true);
  Expected<std::vector<v1::Image>> made = request.collect(session);
  if (made)
    for (v1::Image &image : *made)
      images.push_back({name, bytes.size(), std::move(image)});
  return made.takeError();
}

} // namespace

Expected<Images> loadImages(const std::string &path, Session &session) {
  ObjectReader objects;
  Expected<const ScannedFile &> file = objects.scan(path);
  if (!file)
    return file.takeError();
  StringRef text = withoutByteOrderMark(file->bytes);
  if (text.starts_with("[Code"))
    return fromTable(path, text);

  Images images;
  file_magic magic = identify_magic(file->bytes);
  if (text.starts_with("[")) {
    if (Error error = readProperties(path, images.emplace_back(InspectedImage{path}).image))
      return error;
  } else if (magic == file_magic::elf_executable || magic == file_magic::elf_shared_object) {
    Expected<std::vector<EmbeddedImage>> embedded = readEmbeddedImages(file->bytes);
    if (!embedded)
      return inFile(path, embedded.takeError());
    for (EmbeddedImage &one : *embedded)
      images.push_back(
          {path + " for " + one.target, one.image.code().size(), std::move(one.image)});
  } else if (file->code.empty() && magic == file_magic::elf_relocatable &&
             file->bytes.contains(".tgtimg")) {
    return createStringError(path + ": the images from -fsycl-link can be read once it is linked");
  } else if (file->kind == FileKind::Other) {
    if (magic != file_magic::bitcode && !mayBeTextualIr(path, text))
      return createStringError(path + ": this is no table, .prop, LLVM IR, object, archive or "
                                      "linked program");
    if (Error error = addModule(path, file->bytes, session, images))
      return error;
  }
  for (const DeviceCode &code : file->code) {
    std::string name = code.owner + " for " + code.target;
    if (identify_magic(code.bytes) != file_magic::bitcode)
      images.push_back({name, code.bytes.size()});
    else if (Error error = addModule(name, code.bytes, session, images))
      return error;
  }
  return images;
}

} // namespace postlink::client
