#include "passes/spirv/debug_entries.h"
#include "passes/spirv/unsupported.h"

#include <llvm/BinaryFormat/Dwarf.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

// From version 200 of the set, which SPIRV-Headers does not list.
constexpr Word debugTypeSubrange = 201;
constexpr Word flagBitField = 1 << 18;
constexpr Word encodingComplex = 8;
// The translator has these two the other way round than the specification.
constexpr Word debugParameterPack = DEBUG_INFO(DebugTypeTemplateTemplateParameter);
constexpr Word debugTemplateTemplateParameter = DEBUG_INFO(DebugTypeTemplateParameterPack);

constexpr std::pair<DINode::DIFlags, Word> flagRows[] = {
    {DINode::FlagProtected, DEBUG_INFO(FlagIsProtected)},
    {DINode::FlagPrivate, DEBUG_INFO(FlagIsPrivate)},
    {DINode::FlagFwdDecl, DEBUG_INFO(FlagFwdDecl)},
    {DINode::FlagArtificial, DEBUG_INFO(FlagArtificial)},
    {DINode::FlagExplicit, DEBUG_INFO(FlagExplicit)},
    {DINode::FlagPrototyped, DEBUG_INFO(FlagPrototyped)},
    {DINode::FlagObjectPointer, DEBUG_INFO(FlagObjectPointer)},
    {DINode::FlagStaticMember, DEBUG_INFO(FlagStaticMember)},
    {DINode::FlagLValueReference, DEBUG_INFO(FlagLValueReference)},
    {DINode::FlagRValueReference, DEBUG_INFO(FlagRValueReference)},
    {DINode::FlagTypePassByValue, DEBUG_INFO(FlagTypePassByValue)},
    {DINode::FlagTypePassByReference, DEBUG_INFO(FlagTypePassByReference)},
    {DINode::FlagEnumClass, DEBUG_INFO(FlagIsEnumClass)},
    {DINode::FlagBitField, flagBitField},
    {DINode::FlagAllCallsDescribed, 0},
    {DINode::FlagExportSymbols, 0},
    {DINode::FlagNonTrivial, 0},
    {DINode::FlagNoReturn, 0},
    {DINode::FlagVirtual, 0},
};

constexpr std::pair<unsigned, Word> encodingRows[] = {
    {0, DEBUG_INFO(Unspecified)},
    {dwarf::DW_ATE_UTF, DEBUG_INFO(Unspecified)},
    {dwarf::DW_ATE_boolean, DEBUG_INFO(Boolean)},
    {dwarf::DW_ATE_float, DEBUG_INFO(Float)},
    {dwarf::DW_ATE_signed, DEBUG_INFO(Signed)},
    {dwarf::DW_ATE_signed_char, DEBUG_INFO(SignedChar)},
    {dwarf::DW_ATE_unsigned, DEBUG_INFO(Unsigned)},
    {dwarf::DW_ATE_unsigned_char, DEBUG_INFO(UnsignedChar)},
    {dwarf::DW_ATE_complex_float, encodingComplex},
};

[[noreturn]] void declineTag(const DINode &node) {
  decline("debug entry " + dwarf::TagString(node.getTag()));
}

} // namespace

Word convertDebugFlags(DINode::DIFlags flags, const DIScope *scope) {
  Word converted = 0;
  for (auto [flag, replacement] : flagRows) {
    if ((flags & flag) != 0)
      converted |= replacement;
    flags &= ~flag;
  }
  if (flags != 0)
    decline("debug flags " + Twine(to_underlying(flags)));
  if (scope == nullptr || (converted & DEBUG_INFO(FlagIsPublic)) != 0)
    return converted;
  if (scope->getTag() == dwarf::DW_TAG_class_type)
    return converted | DEBUG_INFO(FlagIsPrivate);
  if (scope->getTag() == dwarf::DW_TAG_structure_type ||
      scope->getTag() == dwarf::DW_TAG_union_type)
    return converted | DEBUG_INFO(FlagIsPublic);
  return converted;
}

Id DebugEntries::addType(const DIType &type) {
  if (const auto *derived = dyn_cast<DIDerivedType>(&type))
    return addDerivedType(*derived);
  if (type.getMetadataID() == Metadata::DIBasicTypeKind)
    return addBasicType(cast<DIBasicType>(type));
  if (const auto *signature = dyn_cast<DISubroutineType>(&type)) {
    Operands operands{convertDebugFlags(type.getFlags())};
    for (const DIType *part : signature->getTypeArray())
      operands.push_back(getEntry(part));
    if (operands.size() == 1)
      operands.push_back(types_.getType(Type::getVoidTy(module_.getContext())));
    return add(DEBUG_INFO(DebugTypeFunction), withNumbers(operands, {0}));
  }
  const auto *composite = dyn_cast<DICompositeType>(&type);
  if (composite == nullptr)
    declineTag(type);
  if (type.getTag() == dwarf::DW_TAG_array_type)
    return addArray(*composite);
  return type.getTag() == dwarf::DW_TAG_enumeration_type ? addEnumeration(*composite)
                                                         : addRecord(*composite);
}

Id DebugEntries::addBasicType(const DIBasicType &type) {
  const auto *row =
      find_if(encodingRows, [&](auto candidate) { return candidate.first == type.getEncoding(); });
  if (row == std::end(encodingRows) || type.getTag() == dwarf::DW_TAG_string_type)
    decline("debug encoding " + dwarf::AttributeEncodingString(type.getEncoding()));
  return add(DEBUG_INFO(DebugTypeBasic), {getString(type.getName()), getSize(type.getSizeInBits()),
                                          getNumber(row->second), getNone()});
}

Id DebugEntries::addDerivedType(const DIDerivedType &type) {
  auto addPointer = [&](Word flags) {
    std::optional<unsigned> addressSpace = type.getDWARFAddressSpace();
    return add(DEBUG_INFO(DebugTypePointer),
               {getEntry(type.getBaseType()),
                getNumber(addressSpace ? Word(getStorageClass(*addressSpace)) : ~Word(0)),
                getNumber(flags | convertDebugFlags(type.getFlags()))});
  };
  auto addQualifier = [&](Word qualifier) {
    return add(DEBUG_INFO(DebugTypeQualifier),
               {getEntry(type.getBaseType()), getNumber(qualifier)});
  };
  switch (type.getTag()) {
  case dwarf::DW_TAG_pointer_type:
    return addPointer(0);
  case dwarf::DW_TAG_reference_type:
    return addPointer(DEBUG_INFO(FlagLValueReference));
  case dwarf::DW_TAG_rvalue_reference_type:
    return addPointer(DEBUG_INFO(FlagRValueReference));
  case dwarf::DW_TAG_const_type:
    return addQualifier(DEBUG_INFO(ConstType));
  case dwarf::DW_TAG_volatile_type:
    return addQualifier(DEBUG_INFO(VolatileType));
  case dwarf::DW_TAG_restrict_type:
    return addQualifier(DEBUG_INFO(RestrictType));
  case dwarf::DW_TAG_typedef:
    return add(DEBUG_INFO(DebugTypedef),
               withNumbers({getString(type.getName()), getEntry(type.getBaseType()),
                            getSource(type.getFile()), 0, 0, getParent(type.getScope())},
                           {3, 4}));
  case dwarf::DW_TAG_inheritance:
    return add(DEBUG_INFO(DebugTypeInheritance),
               {getEntry(type.getBaseType()), getSize(type.getOffsetInBits()),
                getSize(type.getSizeInBits()), getNumber(convertDebugFlags(type.getFlags()))});
  case dwarf::DW_TAG_ptr_to_member_type:
    return add(DEBUG_INFO(DebugTypePtrToMember),
               {getEntry(type.getBaseType()), getEntry(type.getClassType())});
  case dwarf::DW_TAG_member:
    return addMember(type);
  default:
    declineTag(type);
  }
}

Id DebugEntries::addMember(const DIDerivedType &member) {
  Operands operands{getString(member.getName()),
                    getEntry(member.getBaseType()),
                    getSource(member.getFile()),
                    member.getLine(),
                    0,
                    getSize(member.getOffsetInBits()),
                    getSize(member.getSizeInBits()),
                    convertDebugFlags(member.getFlags(), member.getScope())};
  getEntry(member.getScope());
  if (Constant *value = member.isStaticMember() ? member.getConstant() : nullptr)
    operands.push_back(types_.getConstant(*value));
  return add(DEBUG_INFO(DebugTypeMember), withNumbers(operands, {3, 4, 7}));
}

Id DebugEntries::addArray(const DICompositeType &type) {
  if (type.getRawDataLocation() != nullptr || type.getRawAssociated() != nullptr ||
      type.getRawAllocated() != nullptr || type.getRawRank() != nullptr)
    decline("debug information of a dynamic array");
  Operands operands{getEntry(type.getBaseType())};
  for (const DINode *element : type.getElements()) {
    const auto *subrange = dyn_cast<DISubrange>(element);
    const auto *count =
        subrange != nullptr ? dyn_cast_if_present<ConstantInt *>(subrange->getCount()) : nullptr;
    if (count == nullptr)
      decline("debug information of a dynamic array");
    if (type.isVector())
      return add(DEBUG_INFO(DebugTypeVector), {operands[0], getNumber(count->getZExtValue())});
    operands.push_back(getEntry(subrange));
  }
  return add(DEBUG_INFO(DebugTypeArray), operands);
}

Id DebugEntries::addSubrange(const DISubrange &subrange) {
  auto *count = dyn_cast_if_present<ConstantInt *>(subrange.getCount());
  if (count == nullptr || subrange.getRawUpperBound() != nullptr ||
      subrange.getRawStride() != nullptr)
    decline("debug information of a dynamic array");
  auto *lowerBound = dyn_cast_if_present<ConstantInt *>(subrange.getLowerBound());
  if (lowerBound == nullptr && subrange.getRawLowerBound() != nullptr)
    decline("debug information of a dynamic array");
  return add(debugTypeSubrange,
             {lowerBound != nullptr ? types_.getConstant(*lowerBound) : getNone(), getNone(),
              types_.getConstant(*count)});
}

Id DebugEntries::addEnumeration(const DICompositeType &type) {
  Id underlying = types_.getType(Type::getVoidTy(module_.getContext()));
  if (type.getBaseType() != nullptr)
    underlying = getEntry(type.getBaseType());
  Operands operands{getString(type.getName()),
                    underlying,
                    getSource(type.getFile()),
                    type.getLine(),
                    0,
                    getParent(type.getScope()),
                    getSize(type.getSizeInBits()),
                    convertDebugFlags(type.getFlags())};
  for (const DINode *element : type.getElements()) {
    const auto *enumerator = dyn_cast<DIEnumerator>(element);
    if (enumerator == nullptr || enumerator->getValue().getBitWidth() > 64)
      decline("debug information of an enumerator wider than 64 bits");
    operands.append(
        {getSize(enumerator->getValue().getSExtValue()), getString(enumerator->getName())});
  }
  return add(DEBUG_INFO(DebugTypeEnum), withNumbers(operands, {3, 4, 7}));
}

// Members refer back to their record, so its ID is allocated first.
Id DebugEntries::addRecord(const DICompositeType &type) {
  Word tag = DEBUG_INFO(Class);
  if (type.getTag() == dwarf::DW_TAG_structure_type)
    tag = DEBUG_INFO(Structure);
  else if (type.getTag() == dwarf::DW_TAG_union_type)
    tag = DEBUG_INFO(Union);
  else if (type.getTag() != dwarf::DW_TAG_class_type)
    declineTag(type);

  Id id = entries_[&type] = binary_.allocateId();
  Id linkageName = getNone();
  if (!type.getIdentifier().empty())
    linkageName = getString(type.getIdentifier());
  Operands operands{getString(type.getName()),
                    tag,
                    getSource(type.getFile()),
                    type.getLine(),
                    0,
                    getParent(type.getScope()),
                    linkageName,
                    getSize(type.getSizeInBits()),
                    convertDebugFlags(type.getFlags())};
  for (const DINode *element : type.getElements())
    operands.push_back(getEntry(element));
  bool isTemplate = type.getRawTemplateParams() != nullptr;
  Id record =
      add(DEBUG_INFO(DebugTypeComposite), withNumbers(operands, {1, 3, 4, 8}), isTemplate ? 0 : id);
  return isTemplate ? addTemplate(record, type.getTemplateParams(), id) : id;
}

Id DebugEntries::addTemplate(Id target, DITemplateParameterArray parameters, Id result) {
  Operands operands{target};
  for (const DITemplateParameter *parameter : parameters)
    operands.push_back(getEntry(parameter));
  return add(DEBUG_INFO(DebugTypeTemplate), operands, result);
}

Id DebugEntries::addTemplateParameter(const DITemplateParameter &parameter) {
  const auto *valueParameter = dyn_cast<DITemplateValueParameter>(&parameter);
  Metadata *value = valueParameter != nullptr ? valueParameter->getValue() : nullptr;
  Id name = getString(parameter.getName());
  if (parameter.getTag() == dwarf::DW_TAG_GNU_template_template_param &&
      isa_and_nonnull<MDString>(value))
    return add(debugTemplateTemplateParameter, {name, getString(cast<MDString>(value)->getString()),
                                                getNone(), getNumber(0), getNumber(0)});
  if (parameter.getTag() == dwarf::DW_TAG_GNU_template_parameter_pack &&
      isa_and_nonnull<MDTuple>(value)) {
    Operands operands{name, getNone(), 0, 0};
    for (const MDOperand &element : cast<MDTuple>(value)->operands())
      operands.push_back(getEntry(dyn_cast_or_null<MDNode>(element)));
    return add(debugParameterPack, withNumbers(operands, {2, 3}));
  }

  Id type = getEntry(parameter.getType());
  Id valueId = getNone();
  if (valueParameter != nullptr) {
    if (parameter.getTag() != dwarf::DW_TAG_template_value_parameter ||
        (value != nullptr && !isa<ConstantAsMetadata>(value)))
      declineTag(parameter);
    valueId = types_.getConstant(
        value != nullptr ? *cast<ConstantAsMetadata>(value)->getValue()
                         : *ConstantPointerNull::get(PointerType::get(module_.getContext(), 0)));
  }
  return add(DEBUG_INFO(DebugTypeTemplateParameter),
             {name, type, valueId, getNone(), getNumber(0), getNumber(0)});
}

} // namespace postlink::passes::spirv
