#include "client/formats/table_writer.h"

#include "client/formats/property_file.h"
#include "client/formats/replace_file.h"
#include "client/formats/table_file.h"

#include <llvm/Support/FileSystem.h>

using namespace llvm;

namespace postlink::client {
namespace {

bool sharesNumber(const v1::Image &first, const v1::Image &second) {
  return first.group() == second.group() && first.default_values() == second.default_values();
}

// The format has no escapes. DPC++ writes such a path anyway, and its next tool rejects the table.
Error checkCell(StringRef path) {
  if (path.find_first_of("|\n") == StringRef::npos)
    return Error::success();
  return createStringError("cannot list '" + path +
                           "' in a table: the path contains '|' or a line break");
}

} // namespace

TableWriter::~TableWriter() {
  for (const std::string &path : written_)
    removeOutput(path);
}

std::string TableWriter::pathOf(const v1::Image &image, uint32_t number, StringRef extension,
                                StringRef target) const {
  return (layout_.prefix + (image.esimd() ? "_esimd" : "") + (target.empty() ? "" : "_") + target +
          "_" + Twine(number) + extension)
      .str();
}

Error TableWriter::write(std::string path, StringRef content) {
  // An earlier table would list a mix of old and new files if this run ended early.
  if (written_.empty())
    for (const Table &table : layout_.tables)
      removeOutput(table.path);
  return replaceFile(written_.emplace_back(std::move(path)), content);
}

Error TableWriter::writeListed(std::string path, StringRef content) {
  if (Error error = checkCell(path))
    return error;
  return write(std::move(path), content);
}

Error TableWriter::writeImage(v1::Image &image, uint32_t number, bool withCode) {
  if (withCode && image.has_code_digest())
    if (Error error = writeListed(pathOf(image, number, layout_.codeExtension), image.code()))
      return error;
  if (layout_.withSymbols)
    if (Error error = writeListed(pathOf(image, number, ".sym"), formatSymbols(image)))
      return error;
  if (layout_.withProperties)
    for (auto [index, table] : enumerate(layout_.tables))
      if (!is_contained(image.unsuitable_targets(), index))
        if (Error error =
                writeListed(pathOf(image, number, ".prop", table.target),
                            formatProperties(forTarget(image.properties(), table.target))))
          return error;

  // Clearing a field would keep its memory.
  std::unique_ptr<std::string> code(image.release_code());
  PropertySets().Swap(image.mutable_properties());
  return Error::success();
}

Error TableWriter::add(v1::Image image) {
  v1::Image &kept = images_.emplace_back(std::move(image));
  return numberedByGroup_ ? writeImage(kept, kept.group(), true) : Error::success();
}

Error TableWriter::finish(StringRef codePath) {
  if (Error error = checkCell(codePath))
    return error;
  sortImages(images_);
  std::string title = std::string("[Code") + (layout_.withProperties ? "|Properties" : "") +
                      (layout_.withSymbols ? "|Symbols" : "") + "]\n";
  std::vector<std::string> texts(layout_.tables.size(), title);

  uint32_t number = 0;
  for (auto [position, image] : enumerate(images_)) {
    if (numberedByGroup_)
      number = image.group();
    else if (position != 0 && !sharesNumber(images_[position - 1], image))
      ++number;
    if (!numberedByGroup_)
      if (Error error = writeImage(image, number, codePath.empty()))
        return error;
    for (auto [index, table, text] : enumerate(layout_.tables, texts)) {
      if (is_contained(image.unsuitable_targets(), index))
        continue;
      text += codePath.empty() ? pathOf(image, number, layout_.codeExtension) : codePath.str();
      if (layout_.withProperties)
        text += "|" + pathOf(image, number, ".prop", table.target);
      if (layout_.withSymbols)
        text += "|" + pathOf(image, number, ".sym");
      text += '\n';
    }
  }

  for (auto [table, text] : zip(layout_.tables, texts))
    if (Error error = write(table.path, text))
      return error;
  written_.clear();
  return Error::success();
}

} // namespace postlink::client
