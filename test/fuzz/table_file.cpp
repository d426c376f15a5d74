#include "client/formats/table_file.h"
#include "test/fuzz/target.h"

void postlink::fuzz::check(llvm::StringRef input) {
  auto rows = expectedToOptional(client::parseTable(input));
  if (!rows)
    return;
  for (const client::TableRow &row : *rows)
    for (llvm::StringRef cell : {row.code, row.properties, row.symbols})
      require(input.contains(cell) && cell.find_first_of("|\n") == llvm::StringRef::npos,
              "a cell is a part of the text with no separator in it");
}
