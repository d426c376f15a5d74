#include "passes/spirv/binary.h"

#include "passes/spirv/unsupported.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <cstring>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

// The translator's registered tool number and its version.
constexpr Word generator = 6 << 16 | 14;
constexpr size_t maxWordCount = 0xffff;

constexpr std::pair<spv::Capability, const char *> capabilityExtensions[] = {
    {spv::CapabilityArbitraryPrecisionIntegersINTEL, "SPV_INTEL_arbitrary_precision_integers"},
    {spv::CapabilityAtomicFloat16AddEXT, "SPV_EXT_shader_atomic_float16_add"},
    {spv::CapabilityAtomicFloat16AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {spv::CapabilityAtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {spv::CapabilityAtomicFloat64AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {spv::CapabilityAtomicFloat16MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {spv::CapabilityAtomicFloat32MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {spv::CapabilityAtomicFloat64MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {spv::CapabilityBFloat16ConversionINTEL, "SPV_INTEL_bfloat16_conversion"},
    {spv::CapabilityBitInstructions, "SPV_KHR_bit_instructions"},
    {spv::CapabilityExpectAssumeKHR, "SPV_KHR_expect_assume"},
    {spv::CapabilityFPFastMathModeINTEL, "SPV_INTEL_fp_fast_math_mode"},
    {spv::CapabilityFPMaxErrorINTEL, "SPV_INTEL_fp_max_error"},
    {spv::CapabilityGroupUniformArithmeticKHR, "SPV_KHR_uniform_group_instructions"},
    {spv::CapabilityMemoryAccessAliasingINTEL, "SPV_INTEL_memory_access_aliasing"},
    {spv::CapabilityOptNoneINTEL, "SPV_INTEL_optnone"},
    {spv::CapabilitySubgroupBufferBlockIOINTEL, "SPV_INTEL_subgroups"},
    {spv::CapabilitySubgroupShuffleINTEL, "SPV_INTEL_subgroups"},
    {spv::CapabilityUnstructuredLoopControlsINTEL, "SPV_INTEL_unstructured_loop_controls"},
    {capabilityGlobalVariableDecorations, "SPV_INTEL_global_variable_decorations"},
};

} // namespace

void appendString(Operands &operands, StringRef text) {
  if (text.contains('\0'))
    decline("string with a null character");
  size_t offset = operands.size();
  operands.resize(offset + text.size() / sizeof(Word) + 1);
  std::copy(text.begin(), text.end(), reinterpret_cast<char *>(&operands[offset]));
}

Operands encodeString(StringRef text) {
  Operands operands;
  appendString(operands, text);
  return operands;
}

void Section::add(spv::Op opcode, ArrayRef<Word> head, ArrayRef<Word> tail) {
  size_t wordCount = 1 + head.size() + tail.size();
  if (wordCount > maxWordCount)
    decline("SPIR-V instruction of " + Twine(wordCount) + " words");
  size_t offset = words.size();
  words.resize_for_overwrite(offset + wordCount);
  Word *out = &words[offset];
  *out++ = wordCount << spv::WordCountShift | opcode;
  for (Word word : head)
    *out++ = word;
  for (Word word : tail)
    *out++ = word;
}

void Section::append(const Section &other) { words.append(other.words); }

Id Binary::importSet(StringRef name) {
  Id id = allocateId();
  // The translator lists the later set first.
  Section imports;
  imports.add(spv::OpExtInstImport, {id}, encodeString(name));
  imports.append(imports_);
  imports_ = std::move(imports);
  return id;
}

void Binary::require(spv::Capability capability) {
  if (is_contained(capabilities_, capability))
    return;
  capabilities_.push_back(capability);
  for (auto [candidate, extension] : capabilityExtensions)
    if (candidate == capability)
      requireExtension(extension);
  if (capability == spv::CapabilityGroupUniformArithmeticKHR)
    require(spv::CapabilityGroups);
  if (capability == spv::CapabilitySubgroupDispatch)
    requireMinorVersion(1);
  if (capability >= spv::CapabilityGroupNonUniform &&
      capability <= spv::CapabilityGroupNonUniformClustered)
    requireMinorVersion(3);
}

void Binary::decorate(Id target, spv::Decoration decoration, ArrayRef<Word> operands) {
  bool takesIds =
      decoration == spv::DecorationAliasScopeINTEL || decoration == spv::DecorationNoAliasINTEL;
  decorations_.add(takesIds ? spv::OpDecorateId : spv::OpDecorate, {target, decoration}, operands);
}

void Binary::addGlobal(GlobalGroup group, spv::Op opcode, Id type, Id result,
                       ArrayRef<Word> operands, bool operandsAreIds) {
  if (globals_.size() <= result)
    globals_.resize(result + 1);
  // A pointer type and a variable have one literal, the storage class, before their IDs.
  size_t literalCount = opcode == spv::OpTypePointer || opcode == spv::OpVariable ? 1 : 0;
  globals_[result] = {.offset = uint32_t(unsortedGlobals_.words.size()),
                      .dependencyCount =
                          uint16_t(operandsAreIds ? operands.size() - literalCount : 0),
                      .group = group,
                      .isPending = true};
  if (type == 0)
    unsortedGlobals_.add(opcode, {result}, operands);
  else
    unsortedGlobals_.add(opcode, {type, result}, operands);
}

// A struct has a lower ID than its members, so the order of IDs is not a valid layout.
void Binary::sortGlobal(Id id, MutableArrayRef<Section> groups) {
  Global &global = globals_[id];
  if (!std::exchange(global.isPending, false))
    return;
  ArrayRef<Word> words = ArrayRef(unsortedGlobals_.words)
                             .slice(global.offset, unsortedGlobals_.getWordCount(global.offset));
  if (unsortedGlobals_.getOpcode(global.offset) == spv::OpTypeVector)
    sortGlobal(words[2], groups);
  for (Id dependency : words.take_back(global.dependencyCount))
    sortGlobal(dependency, groups);
  append_range(groups[to_underlying(global.group)].words, words);
}

std::string Binary::serialize() {
  Section preamble{{spv::MagicNumber, 1 << 16 | minorVersion_ << 8, generator, nextId_, 0}};
  sort(capabilities_);
  for (spv::Capability capability : capabilities_)
    preamble.add(spv::OpCapability, {capability});
  for (StringRef extension : extensions_)
    preamble.add(spv::OpExtension, encodeString(extension));
  preamble.append(imports_);
  preamble.add(spv::OpMemoryModel, {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});

  Section names;
  names.add(spv::OpSource, {spv::SourceLanguageOpenCL_CPP, openClCppVersion});
  sort(names_, less_first());
  for (auto [target, name] : names_)
    names.add(spv::OpName, {target}, encodeString(name));

  std::array<Section, 4> groups;
  for (Id id = 0; id < globals_.size(); ++id)
    if (globals_[id].isPending)
      sortGlobal(id, groups);

  std::vector<const Section *> layout{&preamble, &entryPoints, &executionModes, &strings,
                                      &names,    &aliasScopes, &decorations_};
  append_range(layout, make_pointer_range(groups));
  layout.push_back(&debugEntries);
  append_range(layout, make_pointer_range(functions));
  size_t byteCount = 0;
  for (const Section *section : layout)
    byteCount += section->words.size_in_bytes();
  std::string bytes;
  bytes.reserve(byteCount);
  for (const Section *section : layout)
    bytes.append(reinterpret_cast<const char *>(section->words.data()),
                 section->words.size_in_bytes());
  return bytes;
}

} // namespace postlink::passes::spirv
