#include "proto/config/configuration_file.h"

#include "proto/support/files.h"
#include "proto/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>

using namespace llvm;

namespace postlink {
namespace {

// What follows the equals sign: text in quotes, or text up to a comment. Nothing if quotes enclose
// only a part of the value.
std::optional<StringRef> parseValue(StringRef text) {
  // Word processors and web pages turn quotes into the last two pairs.
  constexpr std::pair<StringLiteral, StringLiteral> quotes[] = {
      {"\"", "\""}, {"'", "'"}, {"\xE2\x80\x9C", "\xE2\x80\x9D"}, {"\xE2\x80\x98", "\xE2\x80\x99"}};
  text = text.trim();
  if (text.starts_with("#"))
    return "";
  for (auto [opening, closing] : quotes) {
    if (!text.consume_front(opening))
      continue;
    auto [value, rest] = text.split(closing);
    bool isComplete = text.contains(closing) && (rest.empty() || rest.ltrim().starts_with("#"));
    return isComplete ? std::optional(value) : std::nullopt;
  }
  return text.take_front(std::min(text.find(" #"), text.find("\t#"))).rtrim();
}

} // namespace

Expected<ConfigurationFile> readConfigurationFile() {
  std::string path = sys::Process::GetEnv("POSTLINK_CONFIG").value_or("");
  if (path.empty()) {
    SmallString<256> folder;
    if (!sys::path::user_config_directory(folder))
      return ConfigurationFile();
    path = pathIn(folder, "postlink/postlink.conf");
    if (!sys::fs::exists(path))
      return ConfigurationFile();
  }
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return fileError("read", path, file.getError());

  StringRef text = withoutByteOrderMark((*file)->getBuffer());
  if (text.contains('\0'))
    return createStringError(path + ": the file is not UTF-8 text");
  // Text that is pasted from a web page has no-break spaces.
  std::string plain = join(split(text, "\xC2\xA0"), " ");
  std::vector<ConfigurationLine> lines;
  size_t number = 0;
  for (StringRef raw : split(plain, text.contains('\n') ? '\n' : '\r')) {
    ++number;
    StringRef line = raw.trim();
    if (line.empty() || line.starts_with("#"))
      continue;
    std::string origin = path + ":" + std::to_string(number);
    if (!line.contains('=') || line.contains('\r'))
      return createStringError(origin + ": expected one 'key = value' on the line");
    auto [key, rest] = line.split('=');
    std::optional<StringRef> value = parseValue(rest);
    if (!value)
      return createStringError(origin + ": quotes must enclose the whole value");
    lines.push_back({key.trim().lower(), value->str(), origin});
  }
  return ConfigurationFile{std::move(path), std::move(lines)};
}

} // namespace postlink
