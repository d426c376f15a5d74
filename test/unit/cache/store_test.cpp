#include "cache/store.h"

#include <gmock/gmock.h>
#include <llvm/Support/FileSystem.h>

#include <filesystem>
#include <random>

namespace postlink::cache {
namespace {

// Does not compress, so its size decides whether it becomes a file.
Blob noise(unsigned seed, size_t size) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return Blob::of(std::move(bytes));
}

Key keyOf(const Blob &blob) { return {Kind::Blob, blob.id.digest}; }

constexpr size_t fileSized = 70'000;

class StoreTest : public testing::Test {
protected:
  void SetUp() override { ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("postlink", folder)); }
  void TearDown() override { std::filesystem::remove_all(folder.c_str()); }

  std::filesystem::path files() { return std::filesystem::path(folder.c_str()) / "v1/files"; }

  llvm::SmallString<128> folder;
};

TEST(Entry, NoCutOrFlippedBitReadsAsOtherContent) {
  std::string content = *noise(1, 100).bytes + std::string(100, 'a');
  for (Kind kind : {Kind::Blob, Kind::Result}) {
    Key key{kind, Digest::of(content)};
    std::string stored = encodeEntry(key, content);
    EXPECT_EQ(decodeEntry(key, stored), content);
    EXPECT_FALSE(decodeEntry({kind, Digest::of("another")}, stored));
    for (size_t bit = 0; bit < stored.size() * 8; ++bit) {
      EXPECT_FALSE(decodeEntry(key, stored.substr(0, bit / 8)));
      std::string altered = stored;
      altered[bit / 8] = static_cast<char>(altered[bit / 8] ^ (1 << (bit % 8)));
      EXPECT_EQ(decodeEntry(key, altered).value_or(content), content);
    }
  }
}

TEST_F(StoreTest, EntriesOfAnySizeOutliveTheStore) {
  std::array blobs{noise(1, 0), noise(2, 100), noise(3, fileSized)};
  {
    Store store(folder, 1 << 20);
    for (const Blob &blob : blobs)
      store.put(blob);
  }
  Store store(folder, 1 << 20);
  for (const Blob &blob : blobs)
    EXPECT_THAT(store.get(keyOf(blob)), testing::Pointee(*blob.bytes));
}

// This is what a daemon that is killed in mid-write or mid-eviction leaves.
TEST_F(StoreTest, ARowWithoutItsFileIsAMissAndNoDamage) {
  Store store(folder, 1 << 20);
  store.put(noise(1, fileSized));
  store.flush();
  std::filesystem::remove(*std::filesystem::directory_iterator(files()));
  EXPECT_EQ(store.removeDamaged(), 0U);
  EXPECT_EQ(store.entryCount(), 0U);
}

TEST_F(StoreTest, RacesLeaveNoFalseDamageAndNoUncountedFile) {
  std::vector<Blob> blobs;
  blobs.reserve(8);
  for (unsigned seed = 0; seed < 8; ++seed)
    blobs.push_back(noise(seed, fileSized));
  Store store(folder, 4 * fileSized);
  {
    auto repeat = [](std::function<void()> work) {
      return std::jthread([work = std::move(work)](const std::stop_token &stop) {
        while (!stop.stop_requested())
          work();
      });
    };
    std::jthread trimmer = repeat([&] { store.trim(0); });
    std::jthread verifier = repeat([&] { EXPECT_EQ(store.removeDamaged(), 0U); });
    for (unsigned round = 0; round < 300; ++round) {
      const Blob &blob = blobs[round % blobs.size()];
      store.put(blob);
      store.flush();
      Bytes found = store.get(keyOf(blob));
      EXPECT_TRUE(!found || *found == *blob.bytes);
    }
  }
  EXPECT_EQ(store.counters(false)["damaged_entries"], 0U);
  store.trim(0);
  EXPECT_TRUE(std::filesystem::is_empty(files()));
}

TEST_F(StoreTest, ZeroingLosesNoCount) {
  Store store(folder, 1 << 20);
  constexpr uint64_t total = 300;
  uint64_t seen = 0;
  {
    std::jthread counter([&] {
      for (uint64_t count = 0; count < total; ++count) {
        store.count("events");
        store.flush();
      }
    });
    for (uint64_t count = 0; count < total; ++count)
      seen += store.counters(true)["events"];
  }
  EXPECT_EQ(seen + store.counters(true)["events"], total);
}

} // namespace
} // namespace postlink::cache
