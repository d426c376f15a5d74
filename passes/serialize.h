// A compact encoding for summaries and recipes. Only the build that wrote one ever reads it,
// because the build is part of every cache key, so the encoding has no version.
//
// A struct takes part by listing its members:
//   static void fields(auto &self, auto &visit) { visit(self.name, self.size); }
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/LEB128.h>

#include <array>
#include <ranges>
#include <string>
#include <type_traits>

namespace postlink::passes {

class Encoder {
public:
  void operator()(const auto &...values) { (write(values), ...); }
  std::string take() { return std::move(bytes_); }

private:
  template <class T> void write(const T &value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      std::array<uint8_t, 10> buffer{};
      unsigned size = llvm::encodeULEB128(static_cast<uint64_t>(value), buffer.data());
      bytes_.append(buffer.begin(), buffer.begin() + size);
    } else if constexpr (std::is_same_v<T, std::string>) {
      write(value.size());
      bytes_ += value;
    } else if constexpr (std::ranges::range<T>) {
      write(value.size());
      for (const auto &element : value)
        write(element);
    } else {
      T::fields(value, *this);
    }
  }

  std::string bytes_;
};

class Decoder {
public:
  explicit Decoder(llvm::StringRef bytes) : rest_(bytes) {}
  void operator()(auto &...values) { (read(values), ...); }
  bool consumedAll() const { return !damaged_ && rest_.empty(); }

private:
  uint64_t number() {
    unsigned size = 0;
    const char *error = nullptr;
    uint64_t value = llvm::decodeULEB128(rest_.bytes_begin(), &size, rest_.bytes_end(), &error);
    damaged_ |= error != nullptr;
    rest_ = rest_.substr(size);
    return value;
  }

  // Every element takes a byte or more, which bounds what a damaged count can allocate.
  size_t count() {
    uint64_t value = number();
    damaged_ |= value > rest_.size();
    return damaged_ ? 0 : value;
  }

  template <class T> void read(T &value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(number());
    } else if constexpr (std::is_same_v<T, std::string>) {
      size_t size = count();
      value = rest_.take_front(size).str();
      rest_ = rest_.drop_front(size);
    } else if constexpr (std::ranges::range<T>) {
      value.resize(count());
      for (auto &element : value)
        read(element);
    } else {
      T::fields(value, *this);
    }
  }

  llvm::StringRef rest_;
  bool damaged_ = false;
};

template <class T> std::string encode(const T &value) {
  Encoder encoder;
  encoder(value);
  return encoder.take();
}

template <class T> llvm::Expected<T> decode(llvm::StringRef bytes) {
  T value;
  Decoder decoder(bytes);
  decoder(value);
  if (!decoder.consumedAll())
    return llvm::createStringError("damaged pipeline record");
  return value;
}

} // namespace postlink::passes
