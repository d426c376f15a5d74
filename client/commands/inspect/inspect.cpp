#include "client/commands/inspect/inspect.h"

#include "client/commands/inspect/decode.h"
#include "client/commands/inspect/load.h"
#include "client/commands/stats.h"
#include "client/formats/short_name.h"
#include "proto/support/kernel_name.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace postlink::client {
namespace {

void printValue(const json::Value &value) {
  if (const json::Array *array = value.getAsArray()) {
    // The members of a composite constant get a line each.
    bool isTall = array->size() > 1 && array->front().getAsObject() != nullptr;
    for (const json::Value &element : *array) {
      outs() << (isTall ? "\n     " : "");
      printValue(element);
    }
    if (array->empty())
      outs() << " none";
  } else if (const json::Object *object = value.getAsObject()) {
    ListSeparator separator(",");
    for (const json::Object::value_type *field : json::sortedElements(*object)) {
      outs() << separator << ' ' << StringRef(field->first);
      printValue(field->second);
    }
  } else if (std::optional<StringRef> text = value.getAsString()) {
    outs() << ' ' << *text;
  } else {
    outs() << ' ' << value;
  }
}

void printForPeople(ArrayRef<InspectedImage> images) {
  if (images.empty())
    outs() << "No device images.\n";
  for (auto [number, one] : enumerate(images)) {
    outs() << (number == 0 ? "" : "\n") << "Image " << number << ": " << one.origin;
    if (one.size)
      outs() << ", " << formatBytes(*one.size) << (one.image.compressed() ? " compressed" : "");
    outs() << '\n';
    for (const std::string &name : one.image.entry_points())
      outs() << "  kernel " << shortName(name) << '\n';
    for (const DecodedSet &set : decode(one.image.properties())) {
      if (!set.entries.empty())
        outs() << "  [" << set.name << "]\n";
      for (const auto &[name, value] : set.entries) {
        outs() << "    " << shortName(name) << ':';
        printValue(value);
        outs() << '\n';
      }
    }
  }
}

void printJson(ArrayRef<InspectedImage> images) {
  json::Array list;
  for (const InspectedImage &one : images) {
    json::Array kernels;
    for (const std::string &name : one.image.entry_points())
      kernels.push_back(json::Object{{"name", json::fixUTF8(readableKernelName(name))},
                                     {"symbol", json::fixUTF8(name)}});
    json::Object sets;
    for (DecodedSet &set : decode(one.image.properties())) {
      json::Object entries;
      for (auto &[name, value] : set.entries)
        entries[json::fixUTF8(name)] = std::move(value);
      sets[json::fixUTF8(set.name)] = std::move(entries);
    }
    list.push_back(json::Object{{"origin", json::fixUTF8(one.origin)},
                                {"size", one.size},
                                {"compressed", one.image.compressed()},
                                {"kernels", std::move(kernels)},
                                {"properties", std::move(sets)}});
  }
  outs() << formatv("{0:2}\n", json::Value(json::Object{{"images", std::move(list)}}));
}

} // namespace

Error inspect(const InspectOptions &options, Session &session) {
  std::vector<InspectedImage> images;
  for (const std::string &path : options.paths) {
    Expected<std::vector<InspectedImage>> found = loadImages(path, session);
    if (!found)
      return found.takeError();
    std::ranges::move(*found, std::back_inserter(images));
  }
  if (options.json)
    printJson(images);
  else
    printForPeople(images);
  return Error::success();
}

} // namespace postlink::client
