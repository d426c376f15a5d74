#include "client/formats/device_code.h"

#include "client/formats/input_file.h"
#include "client/formats/object_bytes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ELF.h>
#include <llvm/Object/OffloadBinary.h>
#include <llvm/Support/Path.h>

#include <sys/mman.h>

using namespace llvm;

namespace postlink::client {
namespace {

bool isElfObject(StringRef bytes) {
  return identify_magic(bytes) == file_magic::elf_relocatable && isElf64LittleEndian(bytes);
}

// LLVM's reader believes most of the offsets and sizes that it finds.
bool isWithinBounds(StringRef bytes) {
  using Binary = object::OffloadBinary;
  auto holds = [&](uint64_t offset, uint64_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
  };
  auto read = [&](uint64_t offset, auto &part) {
    if (holds(offset, sizeof part))
      std::memcpy(&part, bytes.begin() + offset, sizeof part);
    return holds(offset, sizeof part);
  };
  Binary::Header header{};
  Binary::Entry entry{};
  if (!read(0, header) || !read(header.EntryOffset, entry) ||
      !holds(entry.ImageOffset, entry.ImageSize))
    return false;
  for (uint64_t index = 0; index < entry.NumStrings; ++index) {
    Binary::StringEntry pair{};
    if (!read(entry.StringOffset + (index * sizeof pair), pair) ||
        !bytes.substr(std::max(pair.KeyOffset, pair.ValueOffset)).contains('\0'))
      return false;
  }
  return header.EntryOffset % alignof(Binary::Entry) == 0;
}

Error addOffloadBinaries(StringRef section, DeviceCode code, std::vector<DeviceCode> &found) {
  code.isFromNewDriver = true;
  while (!section.empty()) {
    if (!isWithinBounds(section))
      return createStringError("the section .llvm.offloading is damaged");
    auto binary = object::OffloadBinary::create(MemoryBufferRef(section, code.owner));
    if (!binary)
      return binary.takeError();
    StringRef device = (*binary)->getArch();
    code.target = "sycl-" + (*binary)->getTriple().str() +
                  (device.empty() || device == "generic" ? "" : "-" + device.str());
    code.bytes = (*binary)->getImage();
    if ((*binary)->getOffloadKind() == object::OFK_OpenMP)
      code.target.replace(0, 4, "openmp");
    found.push_back(code);
    section = section.substr(std::max<uint64_t>((*binary)->getSize(), 1));
  }
  return Error::success();
}

Error scanObject(StringRef bytes, DeviceCode code, std::vector<DeviceCode> &found) {
  auto elf = object::ELF64LEFile::create(bytes);
  if (!elf)
    return elf.takeError();
  auto sections = elf->sections();
  if (!sections)
    return sections.takeError();
  auto names = elf->getSectionStringTable(*sections);
  if (!names)
    return names.takeError();

  for (const object::ELF64LE::Shdr &section : *sections) {
    // Device code is excluded from the host link. Images in an already wrapped object are not.
    if ((section.sh_flags & ELF::SHF_ALLOC) != 0)
      continue;
    Expected<StringRef> name = elf->getSectionName(section, *names);
    if (!name)
      return name.takeError();
    bool isNew = *name == ".llvm.offloading";
    if (!isNew && (!name->consume_front(bundlePrefix) || name->starts_with("host-")))
      continue;
    auto content = elf->getSectionContents(section);
    if (!content)
      return content.takeError();
    code.target = *name;
    code.bytes = toStringRef(*content);
    if (!isNew)
      found.push_back(code);
    else if (Error error = addOffloadBinaries(code.bytes, code, found))
      return error;
  }
  return Error::success();
}

} // namespace

Error ObjectReader::scanArchive(const std::string &path, ScannedFile &file) {
  auto archive = object::Archive::create(MemoryBufferRef(file.bytes, path));
  if (!archive)
    return archive.takeError();

  Error iteration = Error::success();
  auto scanMember = [&](const object::Archive::Child &member) -> Error {
    Expected<MemoryBufferRef> content = readMember(**archive, member);
    if (!content)
      return content.takeError();
    if (!isElfObject(content->getBuffer())) {
      file.hasOpaqueMembers = true;
      return Error::success();
    }
    std::vector<std::unique_ptr<MemoryBuffer>> copy;
    StringRef name = content->getBufferIdentifier();
    size_t before = file.code.size();
    if (Error error = scanObject(
            alignBytes(content->getBuffer(), copy),
            {.owner = path + "(" + name.str() + ")", .fileName = sys::path::filename(name).str()},
            file.code))
      return error;
    // Point at the mapped file again, so that the copy can go.
    if (!copy.empty())
      for (DeviceCode &code : drop_begin(file.code, before))
        code.bytes = content->getBuffer().substr(
            code.bytes.begin() - copy.front()->getBufferStart(), code.bytes.size());
    return Error::success();
  };
  for (const object::Archive::Child &member : (*archive)->children(iteration))
    if (Error error = scanMember(member))
      return joinErrors(std::move(iteration), std::move(error));
  std::ranges::move((*archive)->takeThinBuffers(), std::back_inserter(buffers_));
  return iteration;
}

void ObjectReader::dropPages() const {
  // LLVM's dontNeedIfMmap() uses the POSIX advice, which the C library ignores.
  for (const std::unique_ptr<MemoryBuffer> &file : buffers_)
    if (file->getBufferKind() == MemoryBuffer::MemoryBuffer_MMap)
      madvise(const_cast<char *>(file->getBufferStart()), file->getBufferSize(), MADV_DONTNEED);
}

Expected<const ScannedFile &> ObjectReader::scan(const std::string &path) {
  if (auto known = scanned_.find(path); known != scanned_.end())
    return known->second;
  auto buffer = readInput(path);
  if (!buffer)
    return buffer.takeError();

  ScannedFile file{.bytes = buffers_.emplace_back(std::move(*buffer))->getBuffer()};
  if (isElfObject(file.bytes))
    file.kind = FileKind::Object;
  else if (identify_magic(file.bytes) == file_magic::archive)
    file.kind = FileKind::Archive;
  if (file.kind != FileKind::Other)
    if (Error error = file.kind == FileKind::Archive
                          ? scanArchive(path, file)
                          : scanObject(file.bytes,
                                       {.owner = path, .fileName = sys::path::filename(path).str()},
                                       file.code))
      return createStringError(path + ": error: " + toString(std::move(error)));
  return scanned_[path] = std::move(file);
}

} // namespace postlink::client
