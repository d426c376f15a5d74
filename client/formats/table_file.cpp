#include "client/formats/table_file.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::client {

Expected<std::vector<TableRow>> parseTable(StringRef text) {
  SmallVector<StringRef, 0> lines;
  // A carriage return inside a line belongs to a path.
  for (StringRef line : split(text, '\n'))
    if (!line.rtrim('\r').empty())
      lines.push_back(line.rtrim('\r'));
  if (lines.empty() || !lines.front().consume_front("[") || !lines.front().consume_back("]"))
    return createStringError("the table has no title line");
  auto titles = to_vector(split(lines.front(), '|'));

  std::vector<TableRow> rows;
  for (StringRef line : drop_begin(lines)) {
    auto cells = to_vector(split(line, '|'));
    if (cells.size() != titles.size())
      return createStringError("row " + Twine(rows.size() + 1) + " does not have " +
                               Twine(titles.size()) + " columns");
    TableRow &row = rows.emplace_back();
    for (auto [title, cell] : zip(titles, cells)) {
      if (title == "Code")
        row.code = cell;
      else if (title == "Properties")
        row.properties = cell;
      else if (title == "Symbols")
        row.symbols = cell;
    }
  }
  return rows;
}

void sortImages(std::vector<v1::Image> &images) {
  std::ranges::sort(
      images, {}, [](const v1::Image &image) { return std::pair(image.group(), image.variant()); });
}

std::string formatSymbols(const v1::Image &image) {
  std::string text;
  for (const std::string &name : image.entry_points())
    (text += name) += '\n';
  return text;
}

} // namespace postlink::client
