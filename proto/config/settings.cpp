#include "proto/config/settings.h"

#include "proto/config/configuration_file.h"
#include "proto/config/path_value.h"
#include "proto/config/size.h"
#include "proto/support/address.h"
#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Threading.h>

#include <unistd.h>

using namespace llvm;

namespace postlink {
namespace {

// Each parser returns what it expected, or null on success.
using Complaint = const char *;

Complaint parseSize(StringRef text, uint64_t &bytes) {
  bytes = parseByteCount(text).value_or(0);
  return bytes == 0 ? "a size with a unit, such as 500M or 10G" : nullptr;
}

Complaint parseCount(StringRef text, unsigned &count) {
  return text.getAsInteger(10, count) || count == 0 || count > 4096 ? "a number from 1 to 4096"
                                                                    : nullptr;
}

Complaint parseSeconds(StringRef text, std::chrono::seconds &time) {
  uint32_t seconds = 0;
  if (text.getAsInteger(10, seconds))
    return "a number of seconds";
  time = std::chrono::seconds(seconds);
  return nullptr;
}

Complaint parseText(StringRef text, std::string &value) {
  value = text;
  return nullptr;
}

Complaint parseAddress(StringRef text, std::string &address) {
  address = text;
  return text.empty() || hostOf(text) ? nullptr : "HOST:PORT";
}

// It travels in a header.
Complaint parseToken(StringRef text, std::string &token) {
  token = text.trim();
  return all_of(token, isPrint) ? nullptr : "printable ASCII";
}

template <class Value>
Complaint parseChoice(StringRef text, Value &value, const char *expected,
                      std::initializer_list<std::pair<StringRef, Value>> choices) {
  for (auto [name, choice] : choices) {
    if (text.equals_insensitive(name)) {
      value = choice;
      return nullptr;
    }
  }
  return expected;
}

Complaint parseSwitch(StringRef text, bool &value) {
  return parseChoice(text, value, "true or false",
                     {{"1", true},
                      {"true", true},
                      {"yes", true},
                      {"on", true},
                      {"0", false},
                      {"false", false},
                      {"no", false},
                      {"off", false}});
}

std::string defaultDir() {
  SmallString<256> cache;
  if (sys::path::cache_directory(cache) && !sys::fs::make_absolute(cache)) {
    StringRef existing = cache;
    while (!existing.empty() && !sys::fs::exists(existing))
      existing = sys::path::parent_path(existing);
    if (std::string dir = pathIn(cache, "postlink");
        sys::fs::can_write(dir) || sys::fs::can_write(existing))
      return dir;
  }
  // Build users often have no home that they can write to.
  sys::path::system_temp_directory(true, cache);
  std::ignore = sys::fs::make_absolute(cache);
  return pathIn(cache, "postlink-" + Twine(geteuid()));
}

std::string defaultMemory() {
  uint64_t total = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::to_string((total >> 20) * 3 / 4) + "M";
}

enum class ValueKind : uint8_t { Plain, Path, Secret };

struct Definition {
  StringLiteral key;
  std::string (*byDefault)();
  Complaint (*parse)(StringRef, Settings &);
  ValueKind kind = ValueKind::Plain;
};

std::string nothing() { return {}; }
std::string off() { return "false"; }

const std::array definitions{
    Definition{"dir", defaultDir,
               [](StringRef text, Settings &to) { return parseText(text, to.dir); },
               ValueKind::Path},
    Definition{"max_size", [] { return std::string("10G"); },
               [](StringRef text, Settings &to) { return parseSize(text, to.maxSize); }},
    Definition{"jobs", [] { return std::to_string(hardware_concurrency().compute_thread_count()); },
               [](StringRef text, Settings &to) { return parseCount(text, to.jobs); }},
    Definition{"memory", defaultMemory,
               [](StringRef text, Settings &to) { return parseSize(text, to.memory); }},
    Definition{"idle_timeout", [] { return std::string("600"); },
               [](StringRef text, Settings &to) { return parseSeconds(text, to.idleTimeout); }},
    Definition{"worker_timeout", [] { return std::string("900"); },
               [](StringRef text, Settings &to) { return parseSeconds(text, to.workerTimeout); }},
    Definition{"fallback", [] { return std::string("auto"); },
               [](StringRef text, Settings &to) {
                 return parseChoice(
                     text, to.fallback, "auto or never",
                     {{"auto", FallbackPolicy::Auto}, {"never", FallbackPolicy::Never}});
               }},
    Definition{"lto", nothing,
               [](StringRef text, Settings &to) {
                 return parseChoice(text, to.lto, "off, dae or full",
                                    {{"", std::nullopt},
                                     {"off", v1::Options::LTO_OFF},
                                     {"dae", v1::Options::LTO_DAE},
                                     {"full", v1::Options::LTO_FULL}});
               }},
    Definition{"aot_split", [] { return std::string("auto"); },
               [](StringRef text, Settings &to) {
                 return parseChoice(text, to.aotSplit, "auto, always or never",
                                    {{"auto", AotSplit::Auto},
                                     {"always", AotSplit::Always},
                                     {"never", AotSplit::Never}});
               }},
    Definition{"spirv_writer", [] { return std::string("auto"); },
               [](StringRef text, Settings &to) {
                 return parseChoice(text, to.usesSpirvWriter, "auto or toolchain",
                                    {{"auto", true}, {"toolchain", false}});
               }},
    Definition{"debug_esimd", off,
               [](StringRef text, Settings &to) { return parseSwitch(text, to.debugEsimd); }},
    Definition{
        "native_cpu_properties", off,
        [](StringRef text, Settings &to) { return parseSwitch(text, to.nativeCpuProperties); }},
    Definition{"salt", nothing,
               [](StringRef text, Settings &to) { return parseText(text, to.salt); }},
    Definition{"recompute", off,
               [](StringRef text, Settings &to) { return parseSwitch(text, to.recompute); }},
    Definition{"verify", off,
               [](StringRef text, Settings &to) { return parseSwitch(text, to.verify); }},
    Definition{"trace", nothing,
               [](StringRef text, Settings &to) { return parseText(text, to.trace); },
               ValueKind::Path},
    Definition{"lasting_daemon", [] { return std::string("true"); },
               [](StringRef text, Settings &to) { return parseSwitch(text, to.lastingDaemon); }},
    Definition{"remote", nothing,
               [](StringRef text, Settings &to) {
                 return parseAddress(text, *to.farm.mutable_address());
               }},
    Definition{
        "remote_token", nothing,
        [](StringRef text, Settings &to) { return parseToken(text, *to.farm.mutable_token()); },
        ValueKind::Secret},
    Definition{
        "remote_ca", nothing,
        [](StringRef text, Settings &to) { return parseText(text, *to.farm.mutable_ca_file()); },
        ValueKind::Path},
    Definition{"remote_cert", nothing,
               [](StringRef text, Settings &to) {
                 return parseText(text, *to.farm.mutable_certificate_file());
               },
               ValueKind::Path},
    Definition{
        "remote_key", nothing,
        [](StringRef text, Settings &to) { return parseText(text, *to.farm.mutable_key_file()); },
        ValueKind::Path},
    Definition{"toolchain", nothing,
               [](StringRef text, Settings &to) { return parseText(text, to.toolchain); },
               ValueKind::Path},
};

StringRef closestKey(StringRef key) {
  return min_element(definitions,
                     [&](const auto &left, const auto &right) {
                       return key.edit_distance(left.key) < key.edit_distance(right.key);
                     })
      ->key;
}

bool isNearMiss(StringRef given, StringRef key) {
  return given.edit_distance_insensitive(key) <= (key.size() > 4 ? 2U : 1U);
}

// Only near misses, and only a warning: scripts have variables of their own with this prefix.
void warnOfMistypedVariables() {
  for (char **entry = environ; *entry != nullptr; ++entry) {
    StringRef name = StringRef(*entry).split('=').first;
    if (!name.consume_front("POSTLINK_"))
      continue;
    std::string meant = closestKey(name.lower()).upper();
    if (name != meant && isNearMiss(name, meant))
      errs() << "postlink: warning: there is no setting POSTLINK_" << name
             << "; did you mean POSTLINK_" << meant << "?\n";
  }
}

// The key is quoted only if it resembles a real one, as in `remote_token: abc=` it holds a token.
Error makeUnknownKeyError(const ConfigurationLine &line) {
  StringRef key = line.key;
  if (StringRef closest = closestKey(key); isNearMiss(key, closest))
    return createStringError(line.origin + ": there is no setting '" + key + "'; did you mean '" +
                             closest + "'?");
  StringRef contained;
  for (const Definition &definition : definitions)
    if (key.contains(definition.key) && definition.key.size() > contained.size())
      contained = definition.key;
  return createStringError(line.origin + ": the text before '=' is not a setting; " +
                           (contained.empty() ? "`postlink config` lists the keys"
                                              : "did you mean '" + contained.str() + " = ...'?"));
}

enum class ValueSource : uint8_t { Default, File, Environment };

struct ChosenValue {
  ValueSource source;
  std::string text;
  std::string origin;
};

ChosenValue chooseValue(const Definition &definition, const ConfigurationLine *line) {
  std::string variable = "POSTLINK_" + definition.key.upper();
  std::optional<std::string> fromEnvironment = sys::Process::GetEnv(variable);
  if (fromEnvironment && !fromEnvironment->empty())
    return {ValueSource::Environment, *fromEnvironment, variable};
  if (line == nullptr || line->value.empty())
    return {ValueSource::Default, definition.byDefault(), "default"};
  if (fromEnvironment)
    return {ValueSource::Default, definition.byDefault(), "default, as " + variable + " is empty"};
  return {ValueSource::File, line->value, line->origin};
}

// A token can end up in any line of the file, in a farm's settings, or in a variable that is quoted
// together with the next one.
bool isSafeToQuote(const Definition &definition, const ChosenValue &value) {
  constexpr size_t maxLength = 12;
  return value.source == ValueSource::Environment && !definition.key.starts_with("remote") &&
         value.text.size() <= maxLength;
}

// Errors continue a sentence that starts with the key.
Error applyValue(const Definition &definition, ChosenValue &value, StringRef configurationPath,
                 Settings &settings) {
  // Otherwise the token would become part of a path or of the salt, which are printed.
  if (StringRef(StringRef(value.text).lower())
          .split("remote_token")
          .second.ltrim()
          .starts_with("="))
    return createStringError("has remote_token in its value; set that separately");
  if (definition.kind == ValueKind::Path && value.source != ValueSource::Default)
    if (Error error =
            (value.source == ValueSource::File ? resolvePathFromFile(value.text, configurationPath)
                                               : resolvePathFromEnvironment(value.text))
                .moveInto(value.text))
      return error;
  if (Complaint expected = definition.parse(value.text, settings))
    return createStringError(
        Twine("must be ") + expected +
        (isSafeToQuote(definition, value) ? ", not '" + value.text + "'" : ""));
  return Error::success();
}

} // namespace

Expected<Settings> loadSettings() {
  warnOfMistypedVariables();
  Expected<ConfigurationFile> file = readConfigurationFile();
  if (!file)
    return file.takeError();
  StringMap<const ConfigurationLine *> linesByKey;
  for (const ConfigurationLine &line : file->lines) {
    if (closestKey(line.key) != line.key)
      return makeUnknownKeyError(line);
    linesByKey[line.key] = &line;
  }

  Settings settings;
  for (const Definition &definition : definitions) {
    ChosenValue value = chooseValue(definition, linesByKey.lookup(definition.key));
    if (Error error = applyValue(definition, value, file->path, settings))
      return createStringError(value.origin + ": " + definition.key + " " +
                               toString(std::move(error)));
    bool isHidden = definition.kind == ValueKind::Secret && !value.text.empty();
    settings.shown.push_back({definition.key, isHidden ? "(hidden)" : value.text, value.origin});
  }
  return settings;
}

} // namespace postlink
