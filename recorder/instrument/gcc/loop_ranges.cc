// A pass for GCC. It runs after the one that puts ThreadSanitizer's calls before loads and stores,
// and turns each call that a counted loop makes in every iteration into one call before the loop.
// The loop can then be vectorised as it would be without them.
#if __has_include(<gcc-plugin.h>)

// GCC's headers work only in this order.
// clang-format off
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <tree.h>
#include <context.h>
#include <tree-pass.h>
#include <gimple.h>
#include <ssa.h>
#include <fold-const.h>
#include <gimple-iterator.h>
#include <gimplify.h>
#include <gimplify-me.h>
#include <cfgloop.h>
#include <tree-chrec.h>
#include <tree-eh.h>
#include <tree-into-ssa.h>
#include <tree-scalar-evolution.h>
#include <tree-ssa-loop.h>
#include <tree-ssa-loop-niter.h>
#include <stringpool.h>
#include <attribs.h>
#include <asan.h>
// clang-format on

namespace {

// The arguments of the calls that this pass makes, as accesses.cc defines them.
enum Argument { kAddress, kSize, kStep, kCount, kOuterStep, kOuterCount, kArguments };

tree hooks[2];  // by whether it writes

const ggc_root_tab kRoots[] = {{hooks, 2, sizeof(tree), &gt_ggc_mx_tree_node, &gt_pch_nx_tree_node},
                               LAST_GGC_ROOT_TAB};

tree HookFor(bool writes) {
  tree& hook = hooks[writes ? 1 : 0];
  if (hook != NULL_TREE) return hook;
  tree word = size_type_node;
  hook = build_fn_decl(
      writes ? "__rmacheck_loop_stores" : "__rmacheck_loop_loads",
      build_function_type_list(void_type_node, word, word, word, word, word, word, NULL_TREE));
  DECL_ATTRIBUTES(hook) = tree_cons(get_identifier("leaf"), NULL_TREE, NULL_TREE);
  return hook;
}

// What one call reports.
struct Accesses {
  bool writes = false;
  tree arguments[kArguments] = {};
};

bool IsBetween(built_in_function code, built_in_function first, built_in_function last) {
  return first <= code && code <= last;
}

// False for any other call, such as that for a volatile access.
bool Describe(const gcall* call, Accesses& accesses) {
  tree callee = gimple_call_fndecl(call);
  if (callee == NULL_TREE) return false;
  if (callee == hooks[0] || callee == hooks[1]) {
    accesses.writes = callee == hooks[1];
    for (int argument = 0; argument < kArguments; ++argument)
      accesses.arguments[argument] = gimple_call_arg(call, argument);
    return true;
  }
  if (!fndecl_built_in_p(callee, BUILT_IN_NORMAL)) return false;
  const built_in_function code = DECL_FUNCTION_CODE(callee);
  tree size = NULL_TREE;
  if (IsBetween(code, BUILT_IN_TSAN_READ1, BUILT_IN_TSAN_READ16)) {
    size = size_int(1 << (code - BUILT_IN_TSAN_READ1));
  } else if (IsBetween(code, BUILT_IN_TSAN_WRITE1, BUILT_IN_TSAN_WRITE16)) {
    size = size_int(1 << (code - BUILT_IN_TSAN_WRITE1));
  } else if (code == BUILT_IN_TSAN_READ_RANGE || code == BUILT_IN_TSAN_WRITE_RANGE) {
    size = gimple_call_arg(call, 1);
  } else {
    return false;
  }
  accesses = {code == BUILT_IN_TSAN_WRITE_RANGE ||
                  IsBetween(code, BUILT_IN_TSAN_WRITE1, BUILT_IN_TSAN_WRITE16),
              {gimple_call_arg(call, 0), size, size_zero_node, size_one_node, size_zero_node,
               size_one_node}};
  return true;
}

// An access must not move across a call that may be to MPI, synchronise, or never return.
bool MayBeCrossed(const gimple* statement) {
  if (is_a<const gasm*>(statement)) return false;
  const auto* call = dyn_cast<const gcall*>(statement);
  if (Accesses ignored; call == nullptr || Describe(call, ignored)) return true;
  const int flags = gimple_call_flags(call);
  if ((flags & (ECF_CONST | ECF_PURE)) != 0) return (flags & ECF_LOOPING_CONST_OR_PURE) == 0;
  // These write errno, and nothing else.
  for (const built_in_function math :
       {BUILT_IN_SQRT, BUILT_IN_SQRTF, BUILT_IN_POW, BUILT_IN_POWF, BUILT_IN_EXP, BUILT_IN_EXPF,
        BUILT_IN_LOG, BUILT_IN_LOGF, BUILT_IN_SIN, BUILT_IN_SINF, BUILT_IN_COS, BUILT_IN_COSF}) {
    if (gimple_call_builtin_p(call, math)) return true;
  }
  return false;
}

// Makes `accesses` those of all the `count` iterations of `loop`, if they have a shape for that.
bool Widen(Accesses& accesses, class loop* loop, tree count) {
  tree* const arguments = accesses.arguments;
  if (!integer_onep(arguments[kOuterCount])) return false;
  tree step = NULL_TREE;
  for (const Argument argument : {kAddress, kSize, kStep, kCount}) {
    affine_iv value;
    if (!simple_iv(loop, loop, arguments[argument], &value, /*allow_nonconstant_step=*/true))
      return false;
    if (argument != kAddress && !integer_zerop(value.step)) return false;
    if (argument == kAddress) step = value.step;
    arguments[argument] = value.base;
  }
  const bool first = integer_onep(arguments[kCount]);
  arguments[first ? kStep : kOuterStep] = step;
  arguments[first ? kCount : kOuterCount] = count;
  return true;
}

void ReportBefore(class loop* loop, const Accesses& accesses, location_t location) {
  gimple_seq statements = nullptr;
  auto_vec<tree, kArguments> values;
  for (tree argument : accesses.arguments) {
    gimple_seq computation = nullptr;
    tree value = rewrite_to_non_trapping_overflow(unshare_expr(argument));
    values.quick_push(
        force_gimple_operand(fold_convert(size_type_node, value), &computation, true, NULL_TREE));
    gimple_seq_add_seq(&statements, computation);
  }
  gcall* const call = gimple_build_call_vec(HookFor(accesses.writes), values);
  // A report names the line of the call.
  gimple_set_location(call, location);
  gimple_seq_add_stmt(&statements, call);
  gsi_insert_seq_on_edge_immediate(loop_preheader_edge(loop), statements);
}

bool IsPlain(const auto_vec<basic_block>& blocks) {
  for (basic_block block : blocks) {
    if ((block->flags & BB_IRREDUCIBLE_LOOP) != 0) return false;
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      if (!MayBeCrossed(gsi_stmt(at))) return false;
    }
  }
  return true;
}

// Returns whether it has changed anything.
bool Hoist(class loop* loop) {
  edge exit = single_exit(loop);
  if (exit == nullptr || exit->src->loop_father != loop) return false;
  auto_vec<basic_block> blocks;
  blocks.safe_grow(loop->num_nodes);
  get_loop_body_with_size(loop, blocks.address(), blocks.length());
  tree latches = IsPlain(blocks) ? number_of_latch_executions(loop) : chrec_dont_know;
  if (chrec_contains_undetermined(latches)) return false;
  latches =
      fold_convert(size_type_node, fold_convert(unsigned_type_for(TREE_TYPE(latches)), latches));

  bool changed = false;
  for (basic_block block : blocks) {
    if (block->loop_father != loop || !dominated_by_p(CDI_DOMINATORS, loop->latch, block)) continue;
    // What comes before the exit test also runs in the iteration that leaves.
    tree count =
        dominated_by_p(CDI_DOMINATORS, exit->src, block)
            ? fold_build2(PLUS_EXPR, size_type_node, latches, build_one_cst(size_type_node))
            : latches;
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at);) {
      auto* const call = dyn_cast<gcall*>(gsi_stmt(at));
      Accesses accesses;
      if (call == nullptr || !Describe(call, accesses) || !Widen(accesses, loop, count)) {
        gsi_next(&at);
        continue;
      }
      ReportBefore(loop, accesses, gimple_location(call));
      unlink_stmt_vdef(call);
      gsi_remove(&at, /*remove_permanently=*/true);
      release_defs(call);
      changed = true;
    }
  }
  return changed;
}

const pass_data kPass = {.type = GIMPLE_PASS,
                         .name = "rmacheck_ranges",
                         .optinfo_flags = OPTGROUP_LOOP,
                         .tv_id = TV_PLUGIN_RUN,
                         .properties_required = PROP_ssa | PROP_cfg};

class LoopRanges : public gimple_opt_pass {
 public:
  explicit LoopRanges(gcc::context* context) : gimple_opt_pass(kPass, context) {}

  opt_pass* clone() override { return new LoopRanges(m_ctxt); }
  bool gate(function* body) override {
    return sanitize_flags_p(SANITIZE_THREAD) && number_of_loops(body) > 1;
  }

  unsigned int execute(function* body) override {
    loop_optimizer_init(LOOPS_NORMAL | LOOPS_HAVE_RECORDED_EXITS);
    calculate_dominance_info(CDI_DOMINATORS);
    scev_initialize();
    bool changed = false;
    for (class loop* loop : loops_list(body, LI_FROM_INNERMOST)) changed |= Hoist(loop);
    free_numbers_of_iterations_estimates(body);
    scev_finalize();
    loop_optimizer_finalize();
    if (!changed) return TODO_cleanup_cfg;
    mark_virtual_operands_for_renaming(body);
    return TODO_update_ssa_only_virtuals | TODO_cleanup_cfg;
  }
};

}  // namespace

#pragma GCC visibility push(default)

int plugin_is_GPL_compatible;

int plugin_init(plugin_name_args* plugin, plugin_gcc_version* version) {
  if (!plugin_default_version_check(version, &gcc_version)) return 1;
  register_pass_info pass = {new LoopRanges(g), "tsan", /*ref_pass_instance_number=*/0,
                             PASS_POS_INSERT_AFTER};
  register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
  register_callback(plugin->base_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr,
                    const_cast<ggc_root_tab*>(kRoots));
  return 0;
}

#pragma GCC visibility pop

#endif
