; The debug operations, encodings and entries that features.cpp does not give.
define spir_kernel void @kernel(i32 %x) !dbg !5 {
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_and, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_div, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_mod, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_mul, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_or, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_shl, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_shr, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_shra, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_xor, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_eq, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_ge, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_gt, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_le, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_lt, DW_OP_stack_value), !8)
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_consts, 3, DW_OP_ne, DW_OP_stack_value), !8)
    #dbg_value(i32 7, !7, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !8)
  ret void, !dbg !8
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3, !4}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !2, emissionKind: FullDebug, retainedTypes: !{!9, !10, !11, !12, !13, !14})
!2 = !DIFile(filename: "a.cpp", directory: "/source", checksumkind: CSK_MD5, checksum: "0123456789abcdef0123456789abcdef")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 7, !"Dwarf Version", i32 5}
!5 = distinct !DISubprogram(name: "kernel", file: !2, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!6 = !DIBasicType(name: "char16_t", size: 64, encoding: DW_ATE_UTF)
!7 = !DILocalVariable(name: "x", scope: !5, file: !2, line: 2, type: !6)
!8 = !DILocation(line: 2, column: 3, scope: !5)
!9 = !DIDerivedType(tag: DW_TAG_volatile_type, baseType: !6)
!10 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!11 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, elements: !{!DISubrange(count: 2, lowerBound: 1), !DISubrange(count: -1)})
!12 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", file: !2, elements: !{!DIEnumerator(name: "A", value: -1), !DIEnumerator(name: "B", value: 5000000000)})
!13 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "S", file: !2, size: 5000000000, elements: !{!DIDerivedType(tag: DW_TAG_inheritance, scope: !13, baseType: !14, flags: DIFlagVirtual)}, templateParams: !{!DITemplateValueParameter(name: "P", type: !10, value: null)})
!14 = !DICompositeType(tag: DW_TAG_union_type, name: "U", file: !2, flags: DIFlagFwdDecl)
