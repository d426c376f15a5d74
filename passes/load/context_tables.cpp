#include "passes/load/context_tables.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::passes {
namespace {

// A name that is missing here costs cache hits and reloads, never a wrong result. The first row
// is in the order of the compiler's own attachments.
constexpr StringLiteral metadataKinds =
    "std.container.ptr std.container.ptr.iter intel-tbaa intel-profx "
    "intel-nonaliasing.innermost.loop intel-allow.store.forward srcloc "
    "kernel_arg_buffer_location kernel_arg_runtime_aligned kernel_arg_exclusive_ptr "
    "kernel_arg_accessor_ptr kernel_arg_addr_space kernel_arg_access_qual kernel_arg_type "
    "kernel_arg_base_type kernel_arg_type_qual kernel_arg_name "
    "reqd_work_group_size work_group_size_hint max_work_group_size max_linear_work_group_size "
    "work_group_num_dim intel_reqd_sub_group_size work_group_scope work_item_scope "
    "parallel_for_work_item sycl_explicit_simd sycl_used_aspects sycl_declared_aspects "
    "sycl_fixed_targets sycl_kernel_omit_args sycl_joint_matrix sycl_joint_matrix_mad "
    "spirv.Decorations spirv.ParameterDecorations RegisterAllocMode PGOFuncName "
    "intel.callsite.inlining.report intel.optreport intel.args.alias.scope "
    "intel.dtrans.func.type llvm.acd.clone llvm.acd.dispatcher "
    "ip_interface stall_free stall_enable max_global_work_dim";

} // namespace

void registerKnownNames(LLVMContext &context) {
  for (StringRef kind : split(metadataKinds, ' '))
    context.getMDKindID(kind);
}

size_t countRegisteredNames(const LLVMContext &context) {
  SmallVector<StringRef, 128> kinds;
  SmallVector<StringRef, 16> scopes;
  SmallVector<StringRef, 16> tags;
  context.getMDKindNames(kinds);
  context.getSyncScopeNames(scopes);
  context.getOperandBundleTags(tags);
  return kinds.size() + scopes.size() + tags.size();
}

} // namespace postlink::passes
